#!/usr/bin/env Rscript
# Latent profile analysis in JAGS, on standardised indicators and with conjugate priors.
#   profiles.R DATA.csv STRUCTURE CLASSES SWEEPS
# STRUCTURE is mclust's name. It prints the CPU seconds of one sweep, without the time to compile the model.
suppressMessages(library(rjags))
args <- commandArgs(TRUE)
y <- scale(as.matrix(read.csv(args[1])[, -1])); G <- as.integer(args[3]); sweeps <- as.integer(args[4])
own <- startsWith(args[2], "V"); matrix_of <- if (own) "z[i]" else "1"
data <- list(y = y, N = nrow(y), J = ncol(y), G = G, K = if (own) G else 1, alpha = rep(1, G))
if (endsWith(args[2], "I")) {
  within <- sprintf("for (i in 1:N) { for (j in 1:J) { y[i, j] ~ dnorm(mu[z[i], j], tau[%s, j]) } }
    for (j in 1:J) { for (g in 1:G) { mu[g, j] ~ dnorm(0, 1 / 9) }  for (k in 1:K) { tau[k, j] ~ dgamma(1, 0.1) } }", matrix_of)
} else {
  within <- sprintf("for (i in 1:N) { y[i, 1:J] ~ dmnorm(mu[z[i], 1:J], tau[%s, 1:J, 1:J]) }
    for (g in 1:G) { mu[g, 1:J] ~ dmnorm(zero, unit / 9) }
    for (k in 1:K) { tau[k, 1:J, 1:J] ~ dwish(0.2 * unit, J + 1) }", matrix_of)
  data <- c(data, list(zero = rep(0, ncol(y)), unit = diag(ncol(y))))
}
model <- sprintf("model { %s  for (i in 1:N) { z[i] ~ dcat(share) }  share ~ ddirch(alpha) }", within)
m <- jags.model(textConnection(model), data = data, n.adapt = 0, quiet = TRUE,
                inits = list(z = rep_len(1:G, nrow(y)), .RNG.name = "base::Mersenne-Twister", .RNG.seed = 1))
cat(system.time(update(m, sweeps, progress.bar = "none"))[["user.self"]] / sweeps, "\n")
