description: An unpruned binary Gini tree, as scikit-learn grows it
criterion: gini
labeling: majority
splits: {nominal: subset}
missing: best_side
