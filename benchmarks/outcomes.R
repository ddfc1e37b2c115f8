# Another program's search for the maximum of a linear growth mixture.
# Usage: Rscript outcomes.R DATA.csv CLASSES STARTS poisson|binary|thresholds|splines. The columns are id, time, y.
# flexmix fits the first two and lcmm the others; only `splines` has random effects.
# Prints the CPU seconds and the highest log-likelihood.
arguments <- commandArgs(trailingOnly = TRUE)
data <- read.csv(arguments[1])
classes <- as.integer(arguments[2])
starts <- as.integer(arguments[3])
kind <- arguments[4]
set.seed(1)

if (kind %in% c("poisson", "binary")) {
  suppressMessages(library(flexmix))
  formula <- if (kind == "poisson") y ~ time | id else cbind(y, 1 - y) ~ time | id
  model <- FLXMRglm(family = if (kind == "poisson") "poisson" else "binomial")
  search <- function() {
    stepFlexmix(formula, data, model = model, k = classes, nrep = starts, verbose = FALSE,
                control = list(minprior = 0))@logLik
  }
} else {
  suppressMessages(library(lcmm))
  link <- if (kind == "splines") "5-quant-splines" else "thresholds"
  effects <- if (kind == "splines") ~time else ~ -1
  search <- function() {
    one <<- lcmm(y ~ time, random = effects, subject = "id", link = link, data = data, verbose = FALSE)
    max(sapply(seq_len(starts), function(start) {
      lcmm(y ~ time, mixture = ~time, random = effects, subject = "id", ng = classes, link = link, data = data,
           B = random(one), verbose = FALSE)$loglik
    }))
  }
}
took <- system.time(top <- search())
cat(took[["user.self"]] + took[["sys.self"]], sprintf("%.4f", top), "\n")
