#!/usr/bin/env Rscript
# Two classes of linear growth in JAGS, with covariates and a predictor of class, under the `paper` preset's priors.
#   covariates.R DATA.csv WARMUP DRAWS
# DATA.csv has the columns id, time, y, male, stress, age. The random effects are centred on their regression, and the
# covariates on their means, which is how JAGS mixes best. Prints JSON.
suppressMessages(library(rjags))
args <- commandArgs(TRUE)
d <- read.csv(args[1])
d$person <- match(d$id, unique(d$id))
persons <- d[!duplicated(d$person), ]

model <- "model {
  for (j in 1:M) { y[j] ~ dnorm(b[person[j], 1] + b[person[j], 2] * time[j] + changing * stress[j], tau) }
  for (i in 1:N) {
    upper[i] ~ dbern(ilogit(logit + odds * age[i]))
    b[i, 1:2] ~ dmnorm(beta[upper[i] + 1, ] + fixed * male[i], omega)
  }
  for (g in 1:2) { beta[g, 1:2] ~ dmnorm(zero, 0.001 * I) }
  fixed ~ dmnorm(zero, 0.001 * I)
  changing ~ dnorm(0, 0.001)
  logit ~ dnorm(0, 2.5^-2)
  odds ~ dnorm(0, 1.75^-2)
  omega ~ dwish(I, 2)
  tau ~ dgamma(0.01, 0.01)
  psi <- inverse(omega)
}"
level <- as.vector(tapply(d$y, d$person, mean))
upper <- as.integer(level > median(level))
inits <- list(.RNG.name = "base::Mersenne-Twister", .RNG.seed = 1, upper = upper,
              beta = cbind(as.vector(tapply(level, upper, mean)), 0))
data <- list(y = d$y, time = d$time, stress = d$stress - mean(d$stress), person = d$person, M = nrow(d),
             N = nrow(persons), male = persons$male - mean(persons$male), age = as.vector(scale(persons$age)),
             zero = c(0, 0), I = diag(2))
took <- system.time({
  m <- jags.model(textConnection(model), data, inits, n.adapt = as.integer(args[2]), quiet = TRUE)
  s <- coda.samples(m, c("beta", "fixed", "changing", "logit", "odds", "psi", "tau"), as.integer(args[3]),
                    progress.bar = "none")[[1]]
})[["user.self"]]
effects <- s[, c("fixed[1]", "changing", "fixed[2]")]
cat(jsonlite::toJSON(auto_unbox = TRUE, digits = 6, list(
  seconds = took, smallest_ess = min(effectiveSize(s)), mean = colMeans(effects),
  error = apply(effects, 2, sd) / sqrt(effectiveSize(effects)))), "\n")
