description: Plain multinomial naive Bayes
criterion: null
classifier: mnb
