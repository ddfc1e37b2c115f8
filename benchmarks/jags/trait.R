# The two-parameter logistic model in JAGS, under enumix's default priors.
# Usage: Rscript trait.R DATA.csv WARMUP DRAWS. The file has an id column, then items coded 0 and 1.
# Prints the CPU seconds, the smallest effective sample size, and the first loading's posterior mean.
suppressMessages(library(rjags))
arguments <- commandArgs(trailingOnly = TRUE)
u <- as.matrix(read.csv(arguments[1])[, -1])
model <- "model {
  for (i in 1:N) {
    trait[i] ~ dnorm(0, 1)
    for (j in 1:J) { u[i, j] ~ dbern(ilogit(loading[j] * trait[i] - threshold[j])) }
  }
  for (j in 1:J) { threshold[j] ~ dnorm(0, 1 / 9)  loading[j] ~ dnorm(0, 1 / 4) }
}"
start <- list(loading = rep(1, ncol(u)), .RNG.name = "base::Mersenne-Twister", .RNG.seed = 1)
took <- system.time({
  chain <- jags.model(
    textConnection(model), list(u = u, N = nrow(u), J = ncol(u)), start,
    n.adapt = as.integer(arguments[2]), quiet = TRUE
  )
  draws <- coda.samples(chain, c("loading", "threshold"), as.integer(arguments[3]), progress.bar = "none")
})
cat(took[["user.self"]], min(effectiveSize(draws)), mean(draws[[1]][, "loading[1]"]), "\n")
