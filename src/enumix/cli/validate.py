"""Test the samplers: Geweke's test, simulation-based calibration, Gibbs against NUTS, and LOO against exact refits.

enumix validate --out validation
enumix validate --quick --tests geweke --cases laplace lca

The exit status is 1 if any test fails.
"""

import argparse
from pathlib import Path


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--tests", nargs="+", default=[], help="Of geweke, calibration, nuts and refits. Default: all.")
    parser.add_argument("--cases", nargs="+", default=[], help="Cases, or whole families. Default: all.")
    parser.add_argument("--quick", action="store_true", help="Run about a tenth of the simulations.")
    parser.add_argument("--seed", type=int, default=0, help="The same seed gives the same result. Default: 0.")
    parser.add_argument("--out", type=Path, metavar="DIR", help="Write validation.csv and the rank plots here.")


def run(options: argparse.Namespace) -> int:
    from enumix.errors import InputError
    from enumix.validation.suite import run_suite

    if options.seed < 0:
        raise InputError("--seed must not be negative")
    pending = run_suite(options.tests, options.cases, quick=options.quick, seed=options.seed)
    if options.out:
        options.out.mkdir(parents=True, exist_ok=True)
    outcomes = []
    for outcome in pending:
        test, case, _, verdict = outcome
        word = "pass" if verdict.passed else "FAIL"
        print(f"{word}  {test:<11}  {case:<33}  p = {verdict.p_value:<8.2g}  worst: {verdict.worst}", flush=True)
        outcomes.append(outcome)
    if options.out:
        from enumix.validation.files import write_results

        write_results(outcomes, options.out)
    failed = sum(not outcome.verdict.passed for outcome in outcomes)
    print(f"{len(outcomes) - failed} passed, {failed} failed.")
    return int(failed > 0)
