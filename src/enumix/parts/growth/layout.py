"""Where each parameter stands in a growth part's row of `theta`."""

from typing import NamedTuple

from enumix.numerics.arrays import Array

MAX_TERMS = 8  # of a curve: the kernels keep matrices of this size on the stack
NORMAL, STUDENT_T, LAPLACE = range(3)
RESIDUALS = {"normal": NORMAL, "student_t": STUDENT_T, "laplace": LAPLACE}


class Layout(NamedTuple):
    """A row is p means, k effects of covariates, the q by q covariance, the residual variances, and then the rest.

    For a continuous outcome the rest is `df`, the residuals' correlation and the free time scores, where the model has
    them. Under t residuals a `variance` is the squared scale. Other kinds of outcome put their own columns there.
    """

    p: int
    k: int
    q: int
    variances: int  # one, or one for each occasion; none for some kinds of outcome
    own_effects: bool  # whether each class has its own
    own_covariance: bool
    own_variance: bool
    residuals: int = NORMAL
    free_df: bool = False
    correlated: bool = False
    free_scores: int = 0

    @property
    def means(self) -> slice:
        return slice(0, self.p)

    @property
    def effects(self) -> slice:
        return slice(self.p, self.p + self.k)

    @property
    def coefficients(self) -> slice:
        """Of the design's columns: the means, then the effects."""
        return slice(0, self.p + self.k)

    @property
    def covariance(self) -> slice:
        return slice(self.effects.stop, self.effects.stop + self.q**2)

    @property
    def variance(self) -> slice:
        return slice(self.covariance.stop, self.covariance.stop + self.variances)

    @property
    def df(self) -> slice:
        return slice(self.variance.stop, self.variance.stop + (self.residuals == STUDENT_T))

    @property
    def correlation(self) -> slice:
        return slice(self.df.stop, self.df.stop + self.correlated)

    @property
    def scores(self) -> slice:
        return slice(self.correlation.stop, self.correlation.stop + self.free_scores)

    def covariances(self, theta: Array) -> Array:
        """(..., classes, q, q)."""
        return theta[..., self.covariance].reshape(*theta.shape[:-1], self.q, self.q)
