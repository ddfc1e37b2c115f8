# lcmm's search for the maximum of a linear growth mixture with covariates and a predictor of class.
# Usage: Rscript covariates.R DATA.csv CLASSES STARTS. The columns are id, time, y, male, stress, age.
# Prints the CPU seconds and the highest log-likelihood. Its grid search takes each start 15 steps, and the best to the top.
suppressMessages(library(lcmm))
arguments <- commandArgs(trailingOnly = TRUE)
data <- read.csv(arguments[1])
classes <- as.integer(arguments[2])
set.seed(1)
took <- system.time({
  one <- hlme(y ~ time * male + stress, random = ~time, subject = "id", data = data, verbose = FALSE)
  top <- gridsearch(hlme(y ~ time * male + stress, mixture = ~time, random = ~time, classmb = ~age, subject = "id",
                         ng = classes, data = data, verbose = FALSE),
                    rep = as.integer(arguments[3]), maxiter = 15, minit = one)
})
cat(took[["user.self"]] + took[["sys.self"]], sprintf("%.4f", top$loglik), "\n")
