description: Complement naive Bayes, with words weighted by their depth in a gain-ratio tree
extends: dtw_mnb
classifier: cnb
