import shutil

import pytest
from pipeline.running import Project


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """The tiny study, run to its end. Tests only read it."""
    project = Project(tmp_path_factory.mktemp("a finished 'run'"))
    project.output = project.run()
    return project


@pytest.fixture
def fresh(tmp_path):
    return Project(tmp_path / "work")


@pytest.fixture
def resumed(fresh, finished):
    """A copy of the finished results, without Snakemake's records of them."""
    shutil.copytree(finished.results, fresh.results)
    return fresh
