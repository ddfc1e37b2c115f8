"""Compiled building blocks: the jit decorator, vector arithmetic, small matrices and random variates."""

# The variables that set how many threads a linear algebra library starts.
THREAD_LIMITS = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
