description: C4.5 with each leaf labelled by least expected cost
extends: c45
labeling: min_cost
