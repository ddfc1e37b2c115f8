#!/usr/bin/env Rscript
# mclust's EM from many starts, each of which assigns everyone to the nearest of a few random persons.
#   mclust.R DATA.csv STRUCTURE CLASSES STARTS
# It prints the highest log-likelihood and the CPU seconds that EM took, at mclust's default tolerance.
suppressMessages(library(mclust))
args <- commandArgs(TRUE)
y <- as.matrix(read.csv(args[1])[, -1]); standard <- t(scale(y)); G <- as.integer(args[3])
set.seed(1)
starts <- lapply(seq_len(as.integer(args[4])), function(start)
  unmap(max.col(-sapply(sample(nrow(y), G), function(i) colSums((standard - standard[, i])^2)))))
took <- system.time(heights <- sapply(starts, function(z) me(data = y, modelName = args[2], z = z)$loglik))
cat(sprintf("%.4f", max(heights, na.rm = TRUE)), took[["user.self"]], "\n")
