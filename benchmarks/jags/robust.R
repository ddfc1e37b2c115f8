#!/usr/bin/env Rscript
# A linear growth mixture with Student t or Laplace residuals in JAGS.
#   robust.R DATA.csv CLASSES student_t|laplace [WARMUP DRAWS CHAINS]
# DATA.csv has the columns id, time, y. Classes share their variances. The priors are the `paper` preset, with
# df - 2 ~ Gamma(2, 0.1). Both residuals are written as scale mixtures of normals, which lets JAGS keep its conjugate
# samplers. Prints JSON. Needs jags, r-cran-rjags and r-cran-jsonlite.
suppressMessages(library(rjags))
args <- commandArgs(TRUE)
d <- na.omit(read.csv(args[1]))
G <- as.integer(args[2])
student <- match.arg(args[3], c("student_t", "laplace")) == "student_t"
run <- if (length(args) > 3) as.integer(args[4:6]) else c(5000L, 5000L, 1L)
d$person <- match(d$id, unique(d$id))
N <- max(d$person)

residuals <- if (student) "
  for (j in 1:M) { y[j] ~ dnorm(fitted[j], tau * weight[person[j]]) }
  for (i in 1:N) { weight[i] ~ dgamma(df / 2, df / 2) }
  excess ~ dgamma(2, 0.1)
  df <- 2 + excess
  residual_variance <- df / (tau * excess)" else "
  for (j in 1:M) { y[j] ~ dnorm(fitted[j], tau / spread[j])  spread[j] ~ dexp(1) }
  residual_variance <- 1 / tau"
classes <- if (G > 1) "
  for (i in 1:N) { z[i] ~ dcat(share)  b[i, 1:2] ~ dmnorm(beta[z[i], ], omega) }
  share ~ ddirch(rep(10, G))" else "
  for (i in 1:N) { b[i, 1:2] ~ dmnorm(beta[1, ], omega) }"
model <- paste("model {
  for (j in 1:M) { fitted[j] <- b[person[j], 1] + b[person[j], 2] * time[j] }
  for (g in 1:G) { beta[g, 1:2] ~ dmnorm(zero, 0.001 * I) }
  omega ~ dwish(I, 2)
  tau ~ dgamma(0.01, 0.01)", residuals, classes, "}")

level <- tapply(d$y, d$person, median)
z <- as.vector(ceiling(G * rank(level, ties.method = "first") / N))
inits <- lapply(seq_len(run[3]), function(chain) c(
  list(.RNG.name = "base::Mersenne-Twister", .RNG.seed = chain, beta = cbind(as.vector(tapply(level, z, mean)), 0)),
  if (G > 1) list(z = z)))
sampling <- system.time({
  m <- jags.model(textConnection(model), inits = inits, n.chains = run[3], n.adapt = run[1], quiet = TRUE,
                  data = list(y = d$y, time = d$time, person = d$person, M = nrow(d), N = N, G = G,
                              zero = c(0, 0), I = diag(2)))
  s <- jags.samples(m, c("beta", "omega", "residual_variance", if (student) "df", if (G > 1) "share"), run[2],
                    progress.bar = "none")
})[["user.self"]]

S <- run[2] * run[3]
flat <- function(x) matrix(x, ncol = S)                      # one row per scalar, one column per draw
beta <- flat(s$beta); omega <- flat(s$omega)
determinant <- omega[1, ] * omega[4, ] - omega[2, ]^2

# Classes are ordered by intercept in every draw, which is sound only when they are well apart.
by_level <- cbind(as.vector(apply(beta[1:G, , drop = FALSE], 2, order)), rep(1:S, each = G))
ordered <- function(x) matrix(x[by_level], G)
draws <- c(
  if (G > 1) list(share = ordered(flat(s$share))),
  list(intercept = ordered(beta[1:G, , drop = FALSE]), slope = ordered(beta[G + 1:G, , drop = FALSE]),
       intercept_variance = flat(omega[4, ] / determinant), slope_variance = flat(omega[1, ] / determinant),
       intercept_slope_covariance = flat(-omega[2, ] / determinant), residual_variance = flat(s$residual_variance)),
  if (student) list(df = flat(s$df)))
ess <- lapply(draws, function(x) apply(x, 1, function(row) sum(effectiveSize(matrix(row, run[2])))))
cat(jsonlite::toJSON(auto_unbox = TRUE, digits = 5, list(
  classes = G, residuals = args[3], warmup = run[1], draws = run[2], chains = run[3],
  mean = lapply(draws, rowMeans), sd = lapply(draws, function(x) apply(x, 1, sd)), ess = ess,
  smallest_ess = min(unlist(ess)), sampling_cpu_seconds = sampling)), "\n")
