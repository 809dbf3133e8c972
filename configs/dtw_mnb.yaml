description: Multinomial naive Bayes, with words weighted by their depth in a gain-ratio tree
criterion: {name: gain_ratio, smoothing: 1}
stopping: [{name: min_gain, gain: 1e-12, smoothing: 1}]
labeling: majority
splits: {numeric: presence}
weighting: {name: min_depth, strength: 5}
classifier: mnb
