"""Compiled building blocks: the jit decorator, vector arithmetic, small matrices and random variates."""
