"""Every test on every family's cases."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from enumix.errors import InputError, suggestion
from enumix.families.case import cases
from enumix.families.model import Model
from enumix.sampling.nuts import require_pymc
from enumix.validation.agreement import agreement
from enumix.validation.calibration import calibration
from enumix.validation.geweke import geweke
from enumix.validation.quantities import Verdict
from enumix.validation.refits import refits


class Test(NamedTuple):
    run: Callable[[Model, np.random.Generator, int], Verdict]
    quick: int  # its size, in its own unit
    full: int


TESTS = {
    "geweke": Test(geweke, 200, 2000),  # chains
    "calibration": Test(calibration, 100, 2000),  # data sets
    "nuts": Test(agreement, 300, 1500),  # draws per chain
    "refits": Test(refits, 250, 2500),  # draws per refit
}


class Outcome(NamedTuple):
    test: str
    case: str
    size: int
    verdict: Verdict

    def record(self) -> dict[str, Any]:
        verdict = self.verdict
        judged = {"quantities": verdict.quantities, "worst": verdict.worst, "p_value": verdict.p_value}
        return (
            {"test": self.test, "case": self.case, "size": self.size, "passed": verdict.passed}
            | judged
            | verdict.details
        )


def run_test(test: str, case: str, *, quick: bool = False, seed: int = 0) -> Outcome:
    """The result depends on the names and the seed, and not on what else is run."""
    size = TESTS[test].quick if quick else TESTS[test].full
    rng = np.random.default_rng([seed, *f"{test} {case}".encode()])
    return Outcome(test, case, size, TESTS[test].run(cases()[case].model(), rng, size))


def run_suite(
    tests: Iterable[str] = (), names: Iterable[str] = (), *, quick: bool = False, seed: int = 0
) -> Iterator[Outcome]:
    """The named tests on the named cases or families; all of them where none is named. See `applies`."""
    chosen_tests, chosen_cases = _chosen(tests, TESTS, "test"), _chosen(names, cases(), "case")
    pairs = ((test, case) for test in chosen_tests for case in chosen_cases if applies(test, case))
    return (run_test(test, case, quick=quick, seed=seed) for test, case in pairs)


def applies(test: str, case: str) -> bool:
    """Every test applies to every case, but NUTS only to the models that the PyMC engine has."""
    if test == "nuts":
        require_pymc()
        try:
            cases()[case].model().graph()
        except InputError:
            return False
    return True


def _chosen(asked: Iterable[str], known: Iterable[str], kind: str) -> list[str]:
    chosen: list[str] = []
    for typed in asked:
        found = [name for name in known if typed in (name, *name.split("/"))]
        if not found:
            raise InputError(f"there is no {kind} `{typed}`; {suggestion(typed, known)}")
        chosen += found
    return list(dict.fromkeys(chosen or known))
