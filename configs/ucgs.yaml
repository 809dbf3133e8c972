description: The unit-cost-gain-sensitive tree of Yuan, Zhou and others
criterion: asf
labeling: max_ucg
