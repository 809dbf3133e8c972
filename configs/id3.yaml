description: An unpruned information-gain tree with a branch for each value
criterion: entropy
labeling: majority
