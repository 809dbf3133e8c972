description: Plain complement naive Bayes
criterion: null
classifier: cnb
