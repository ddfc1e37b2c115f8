"""Run the benchmarks, from the repository's root. With no names, all parts run."""

import argparse
import platform
import subprocess
import sys

from benchmarks.measure import ROOT

PARTS = {
    "paper": "the paper's whole study through Snakemake, beside JAGS",
    "engines": "effective draws per second, beside PyMC and JAGS",
    "lca": "a latent class sweep beside JAGS, and its growth with persons and items",
    "profiles": "latent profiles beside mclust and JAGS, and 100,000 persons by 30 indicators",
    "criteria": "loo beside ArviZ",
    "quadrature": "the robust likelihoods beside SciPy's cubature",
    "features": "every feature and shape, through Python, the command line and Snakemake",
    "scaling": "ten times the persons, draws and replicates, and memory at 100,000 persons",
    "startup": "--help, a run with nothing to do, the first compilation, and two cores",
    "reading": "each file format, beside its bare reader",
    "relate": "enumix relate at 10,000 persons",
    "scheduling": "how busy 32 cores would be, and planning time",
}

parser = argparse.ArgumentParser(
    prog="python -m benchmarks",
    description=__doc__,
    epilog="\n".join(f"  {name:<12}{text}" for name, text in PARTS.items()),
    formatter_class=argparse.RawDescriptionHelpFormatter,
)
parser.add_argument("parts", nargs="*", choices=list(PARTS), metavar="PART")
names = parser.parse_args().parts or list(PARTS)
print(platform.platform(), f"Python {platform.python_version()}")
failed = []
for name in names:
    print(f"\n== {name}: {PARTS[name]}", flush=True)
    if subprocess.call([sys.executable, "-u", "-m", f"benchmarks.{name}"], cwd=ROOT):
        failed.append(name)
sys.exit(f"These parts failed: {', '.join(failed)}" if failed else 0)
