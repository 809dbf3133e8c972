description: UCGS, pruned to the least expected total cost
extends: ucgs
pruning: [total_cost]
