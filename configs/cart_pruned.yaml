description: CART with cost-complexity pruning, by inner cross-validation unless alpha is set
extends: cart
pruning: [{name: cost_complexity, alpha: null, folds: 10, one_se: false}]
