description: An unpruned gain-ratio tree, with its depth weights
criterion: gain_ratio
labeling: majority
weighting: {name: min_depth, strength: 5}
