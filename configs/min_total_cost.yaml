description: The tree of Ling and others, which splits while that lowers the total cost
criterion: cost_reduction
stopping: [min_score]
labeling: min_cost
