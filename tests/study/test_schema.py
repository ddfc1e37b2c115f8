import json

import pytest
from jsonschema import Draft202012Validator

from enumix.pipeline.launch import WORKFLOW
from enumix.settings import read_yaml
from enumix.study.factors import patched
from enumix.study.schema import schema_text

PUBLISHED = (WORKFLOW / "config/study.schema.json").read_text()
VALIDATOR = Draft202012Validator(json.loads(PUBLISHED))


def as_json(values):
    return json.loads(json.dumps(values))


def keys_and_types(text):
    return json.loads(text, object_hook=lambda values: values | {"description": None, "default": None})


def test_the_published_schema_is_that_of_the_models():
    assert keys_and_types(schema_text()) == keys_and_types(PUBLISHED), (
        "run: python -m enumix.study.schema > config/study.schema.json"
    )


@pytest.mark.parametrize("path", sorted((WORKFLOW / "config").glob("[st]*/*.yaml")), ids=lambda path: path.stem)
def test_shipped_files_follow_it(path):
    VALIDATOR.validate(as_json(read_yaml(path)))


@pytest.mark.parametrize(
    "patch",
    [
        {"replicate": 3},
        {"analysis": {"sampler": {"chain": 1}}},
        {"factors": {"size": {"n300": {"population": {"n": "many"}}}}},
    ],
)
def test_it_finds_faults(patch):
    assert not VALIDATOR.is_valid(patched(read_yaml(WORKFLOW / "config/studies/paper.yaml"), patch))
