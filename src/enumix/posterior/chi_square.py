"""The chi-square distribution's tail. Importing SciPy's would cost every small fit a tenth of a second."""

from math import erfc, exp, fsum, lgamma, log, sqrt


def chi_square_tail(df: int, value: float) -> float:
    """P(X > value), for whole degrees of freedom.

    With h = value / 2, going from k to k + 2 degrees adds h^(k/2) exp(-h) / Gamma(k/2 + 1). The tail is 0 with no
    degrees, and erfc(sqrt(h)) with one.
    """
    if value <= 0:
        return 1.0
    half, odd = min(value / 2, 1e300), df % 2
    added = (exp(k / 2 * log(half) - half - lgamma(k / 2 + 1)) for k in range(odd, df, 2))
    return min(odd * erfc(sqrt(half)) + fsum(added), 1.0)
