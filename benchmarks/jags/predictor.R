# Two latent classes of binary items with one predictor of class in JAGS, under enumix's default priors.
# Usage: Rscript predictor.R DATA.csv WARMUP DRAWS. Items are named u1, u2, ... and coded 0 and 1; the predictor is x.
# Prints the CPU seconds, the smallest effective sample size, and the size of the predictor's posterior mean.
suppressMessages(library(rjags))
arguments <- commandArgs(trailingOnly = TRUE)
data <- read.csv(arguments[1])
u <- as.matrix(data[grep("^u[0-9]+$", names(data))])
model <- "model {
  for (i in 1:N) {
    second[i] ~ dbern(ilogit(intercept + effect * x[i]))
    for (j in 1:J) { u[i, j] ~ dbern(p[second[i] + 1, j]) }
  }
  for (g in 1:2) { for (j in 1:J) { p[g, j] ~ dbeta(1, 1) } }
  intercept ~ dnorm(0, 1 / 2.5^2)
  effect ~ dnorm(0, 1 / 1.75^2)
}"
start <- list(second = u[, 1], .RNG.name = "base::Mersenne-Twister", .RNG.seed = 1)
took <- system.time({
  chain <- jags.model(
    textConnection(model), list(u = u, x = drop(scale(data$x)), N = nrow(u), J = ncol(u)), start,
    n.adapt = as.integer(arguments[2]), quiet = TRUE
  )
  draws <- coda.samples(chain, c("effect", "intercept", "p"), as.integer(arguments[3]), progress.bar = "none")
})
cat(took[["user.self"]], min(effectiveSize(draws)), abs(mean(draws[[1]][, "effect"])) / sd(data$x), "\n")
