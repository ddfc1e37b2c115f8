"""Errors planted in the growth sampler, to show that Geweke's test finds them.

    python tests/validation/planted.py

The product has no switch for them. Two come from handing the sweep other priors than those that the parameters are
drawn from. The others are edits to a kernel, in a temporary copy of the package.
"""

import copy
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import enumix
from enumix.families.case import cases
from enumix.families.growth.model import GrowthModel
from enumix.validation.geweke import geweke

CASE = "growth/class_specific"
CHAINS = 2000
KERNELS = Path(enumix.__file__).parent / "parts" / "growth"

ALTERED_PRIORS = {
    "none": lambda prior: prior,
    "inverse Wishart df one too large": lambda prior: prior._replace(
        covariance=prior.covariance._replace(df=prior.covariance.df + 1)
    ),
    "prior mean dropped from the means' conditional": lambda prior: prior._replace(
        means=prior.means._replace(mean=0 * prior.means.mean)
    ),
}
EDITS = {
    "shrinkage matrix built from a transposed factor": (
        "density.py",
        "standardised += precision * spread[i, k] * residual[i]",
        "standardised += precision * spread[k, i] * residual[i]",
    ),
    "pooled persons' Wishart df one too large": (
        "effects.py",
        "0.5 * (left - k), 1e4",
        "0.5 * (left - k + 1.0), 1e4",
    ),
}


def with_altered_prior(error, chains=CHAINS):
    """The largest z and the p-value."""

    class Misled(GrowthModel):
        def gibbs(self, *arguments):
            misled = copy.copy(self)
            misled.parts = self.parts[0], copy.copy(self.part)
            misled.part.prior_record = ALTERED_PRIORS[error](self.part.prior_record)
            return GrowthModel.gibbs(misled, *arguments)

    model = cases()[CASE].model()
    verdict = geweke(Misled(model.data, model.analysis, model.classes), np.random.default_rng(0), chains)
    return verdict.details["largest_z"], verdict.p_value


def with_edited_kernel(error, chains=CHAINS):
    file, right, wrong = EDITS[error]
    with tempfile.TemporaryDirectory() as folder:
        package = shutil.copytree(Path(enumix.__file__).parent, Path(folder) / "enumix")
        kernel = package / "parts" / "growth" / file
        kernel.write_text(kernel.read_text().replace(right, wrong))
        script = f"import planted; print(*planted.with_altered_prior('none', {chains}))"
        environment = os.environ | {"PYTHONPATH": os.pathsep.join([folder, str(Path(__file__).parent)])}
        printed = subprocess.check_output([sys.executable, "-c", script], env=environment, cwd=folder, text=True)
    return tuple(map(float, printed.split()))


if __name__ == "__main__":
    for run, errors in ((with_altered_prior, ALTERED_PRIORS), (with_edited_kernel, EDITS)):
        for error in errors:
            print("{:<50} largest z {:5.1f}   p {:.2g}".format(error, *run(error)), flush=True)
