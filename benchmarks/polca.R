# poLCAParallel's search for the maximum, on one thread.
# Usage: Rscript polca.R DATA.csv CLASSES STARTS [PREDICTOR]. Items are named u1, u2, ..., with categories from 0.
# Prints its CPU seconds and the highest log-likelihood.
arguments <- commandArgs(trailingOnly = TRUE)
data <- read.csv(arguments[1])
items <- grep("^u[0-9]+$", names(data), value = TRUE)
data[items] <- data[items] + 1
predictor <- if (length(arguments) > 3) arguments[4] else "1"
model <- as.formula(sprintf("cbind(%s) ~ %s", paste(items, collapse = ", "), predictor))
search <- function(starts) {
  set.seed(1)
  poLCAParallel::poLCA(
    model, data,
    nclass = as.integer(arguments[2]), nrep = starts, na.rm = FALSE, verbose = FALSE, calc.se = FALSE,
    calc.chisq = FALSE, n.thread = 1
  )
}
invisible(search(1)) # loads the package
took <- system.time(fit <- search(as.integer(arguments[3])))
cat(took[["user.self"]] + took[["sys.self"]], sprintf("%.4f", fit$llik), "\n")
