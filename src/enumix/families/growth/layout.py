"""Where each parameter stands in a row of `theta`, and the priors as the engines see them."""

from typing import NamedTuple

from enumix.numerics.arrays import Array

MAX_TERMS = 8
NORMAL, STUDENT_T, LAPLACE = range(3)
RESIDUALS = {"normal": NORMAL, "student_t": STUDENT_T, "laplace": LAPLACE}

# In working units. An empty class draws its variance from the prior, which may reach past any float.
LEAST_VARIANCE, GREATEST_VARIANCE = 1e-12, 1e12


class Layout(NamedTuple):
    """A row is the share, p means, the q by q covariance, a variance per slot and, for t residuals, `df`.

    A slot is a set of observations with one residual variance: all of them or, if time-specific, an occasion. Under t
    residuals `variance` is the squared scale.
    """

    p: int
    q: int
    slots: int
    residuals: int
    own_covariance: bool  # whether each class has its own
    own_variance: bool
    free_df: bool

    @property
    def means(self) -> slice:
        return slice(1, 1 + self.p)

    @property
    def covariance(self) -> slice:
        return slice(self.means.stop, self.means.stop + self.q**2)

    @property
    def variance(self) -> slice:
        return slice(self.covariance.stop, self.covariance.stop + self.slots)

    @property
    def df(self) -> slice:
        return slice(self.variance.stop, self.variance.stop + (self.residuals == STUDENT_T))

    @property
    def columns(self) -> int:
        return self.df.stop

    def covariances(self, theta: Array) -> Array:
        """(..., classes, q, q)."""
        return theta[..., self.covariance].reshape(*theta.shape[:-1], self.q, self.q)


class Prior(NamedTuple):
    """Plain numbers in working units, one entry per class. A shared parameter repeats its prior."""

    concentration: Array  # (classes,) Dirichlet
    mean: Array  # (classes, p) normal
    precision: Array  # (classes, p, p)
    wishart_df: Array  # (classes,) inverse Wishart
    wishart_scale: Array  # (classes, q, q)
    variance_shape: Array  # (classes,) inverse gamma
    variance_scale: Array  # (classes,)
    df_shape: float  # gamma, of df - 2
    df_rate: float
