description: The three founding methods, and plain naive Bayes, on scikit-learn's bundled data
# Only these two bundled sets have the zeros that the presence tests of dtw_mnb need.
datasets: [sklearn:digits, sklearn:breast_cancer]
models: [mdl, ucgs, gain_ratio, dtw_mnb, mnb]
evaluation: {folds: 10, seed: 0, metrics: [accuracy, leaves]}
