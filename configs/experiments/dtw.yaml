description: Depth-weighted naive Bayes against the plain kinds. It needs counts or text.
datasets: [sklearn:digits]
models: [mnb, dtw_mnb, cnb, dtw_cnb, ova, dtw_ova]
evaluation: {folds: 5, seed: 0, metrics: [accuracy, macro_f1]}
