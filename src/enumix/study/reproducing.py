"""The study file that a results folder holds, so that the folder alone says how to compute it again."""

from pathlib import Path
from typing import Any

from enumix.settings import read_yaml, to_yaml
from enumix.study.design import Study
from enumix.study.factors import read_factors
from enumix.study.file import StudyFile
from enumix.study.given import locate

STUDY_FILE = "study.yaml"
HEADER = "# Written with these results, and replaced with them. `enumix study study.yaml` computes them again.\n"


def reproducing_files(
    path: Path, study: Study, replicates: int | None, left_out: list[dict[str, str]]
) -> dict[str, str]:
    """The text of the study file and of its plugins' copies, by their paths in the results folder.

    The run's own `replicates` and the levels of the conditions that it `left_out` are written in. Data files are not
    copied, but named by their full paths.
    """
    values = read_yaml(path)
    file = StudyFile.parse(values)
    factors = read_factors(file)
    for block in (values, *(patch for levels in factors.values() for patch in levels.values())):
        _settle(block, path.parent, replicates)
    names = [plugin.name for plugin in study.plugins]
    copies = {
        f"plugins/{f'{number}_' * (names.count(plugin.name) > 1)}{plugin.name}": plugin.read_text("utf-8", "replace")
        for number, plugin in enumerate(study.plugins, 1)
    }
    own = {"replicates": replicates, "plugins": list(copies), "factors": factors, "exclude": file.exclude + left_out}
    return {STUDY_FILE: HEADER + to_yaml(values | {key: value for key, value in own.items() if value})} | copies


def _settle(block: dict[str, Any], folder: Path, replicates: int | None) -> None:
    if replicates:
        block.pop("replicates", None)
    data = block.get("data") or {}
    for key in ("file", "files"):
        if data.get(key):
            block["data"] = data = data | {key: locate(key, str(data[key]), folder)[1]}
