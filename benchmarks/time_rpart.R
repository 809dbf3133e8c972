# Takes a CSV file. Prints the seconds, the splits and the accuracy.
arguments <- commandArgs(trailingOnly = TRUE)
train <- read.csv(arguments[1])
# A full tree and nothing else, though rpart stops at 30 levels.
control <- rpart::rpart.control(minsplit = 2, minbucket = 1, cp = 0, xval = 0, maxcompete = 0, maxsurrogate = 0)
seconds <- system.time(
    tree <- rpart::rpart(y ~ ., train, method = "class", control = control)
)[["elapsed"]]
cat(seconds, sum(tree$frame$var != "<leaf>"), mean(predict(tree, train, type = "class") == train$y))
