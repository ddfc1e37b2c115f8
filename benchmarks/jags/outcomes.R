#!/usr/bin/env Rscript
# A linear growth mixture of two classes in JAGS, for an outcome with a floor at 0, a count or a rating from 0.
#   outcomes.R DATA.csv floor|poisson|ordinal WARMUP DRAWS
# DATA.csv has the columns id, time, y. The priors are the `paper` preset, with N(0, 2.25) on the logarithms of the
# gaps between thresholds. Prints JSON, with the classes in the order of their intercepts.
suppressMessages(library(rjags))
args <- commandArgs(TRUE)
d <- read.csv(args[1])
kind <- args[2]
person <- match(d$id, unique(d$id))
N <- max(person)

observed <- list(
  floor = "for (j in 1:M) { y[j] ~ dnorm(eta[j], tau)  above[j] ~ dinterval(y[j], 0) }
           tau ~ dgamma(0.01, 0.01)  own <- 1 / tau",
  poisson = "for (j in 1:M) { y[j] ~ dpois(exp(eta[j])) }",
  ordinal = "for (j in 1:M) {
               for (k in 1:K) { below[j, k] <- ilogit(cut[k] - eta[j]) }
               p[j, 1] <- below[j, 1]  p[j, K + 1] <- 1 - below[j, K]
               for (k in 2:K) { p[j, k] <- below[j, k] - below[j, k - 1] }
               y[j] ~ dcat(p[j, ])
             }
             cut[1] <- 0
             for (k in 2:K) { gap[k - 1] ~ dnorm(0, 1 / 2.25)  cut[k] <- cut[k - 1] + exp(gap[k - 1]) }
             own <- cut[2:K]")[[kind]]
model <- paste("model {
  for (j in 1:M) { eta[j] <- b[person[j], 1] + b[person[j], 2] * time[j] }
  for (i in 1:N) { z[i] ~ dcat(share)  b[i, 1:2] ~ dmnorm(beta[z[i], ], omega) }
  for (g in 1:2) { beta[g, 1:2] ~ dmnorm(zero, 0.001 * I) }
  omega ~ dwish(I, 2)  psi <- inverse(omega)  share ~ ddirch(c(10, 10))", observed, "}")

data <- c(list(time = d$time, person = person, M = nrow(d), N = N, zero = c(0, 0), I = diag(2)), switch(kind,
  floor = list(y = ifelse(d$y > 0, d$y, NA), above = as.integer(d$y > 0)),
  poisson = list(y = d$y),
  ordinal = list(y = d$y + 1, K = max(d$y))))
z <- ceiling(2 * rank(tapply(d$y, person, mean), ties.method = "first") / N)
inits <- list(.RNG.name = "base::Mersenne-Twister", .RNG.seed = 1, z = as.vector(z), beta = cbind(0:1, 0),
              b = cbind(as.vector(z) - 1, 0))
if (kind == "floor") inits$y <- ifelse(d$y > 0, NA, -0.5)
took <- system.time({
  m <- jags.model(textConnection(model), data, inits, n.adapt = as.integer(args[3]), quiet = TRUE)
  s <- jags.samples(m, c("share", "beta", "psi", if (kind != "poisson") "own"), as.integer(args[4]), progress.bar = "none")
})[["user.self"]]

flat <- function(x) matrix(x, ncol = as.integer(args[4]))
first <- which.min(rowMeans(flat(s$beta))[1:2])
draws <- rbind(flat(s$share)[first, ], flat(s$beta)[c(first, first + 2), ], flat(s$psi)[c(1, 4, 2), ],
               if (kind != "poisson") flat(s$own))
cat(jsonlite::toJSON(list(seconds = took, mean = rowMeans(draws), sd = apply(draws, 1, sd),
                          ess = unname(effectiveSize(t(draws)))), auto_unbox = TRUE, digits = 6), "\n")
