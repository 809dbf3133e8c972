description: The minimum-description-length tree of Rissanen and Wax
criterion: {name: mdl, alpha: 0.5}
stopping: [mdl_siblings]
labeling: majority
