"""The study file's JSON schema, for editors. `python -m enumix.study.schema` prints config/study.schema.json."""

import json
from typing import Any

from pydantic.json_schema import models_json_schema

from enumix.families import FAMILIES, offering
from enumix.families.informed import FromTruth
from enumix.study.file import Level, StudyFile, Sweep
from enumix.study.generated import GeneratorBlock
from enumix.study.given import DataBlock

DIALECT = "https://json-schema.org/draft/2020-12/schema"
SHORTHANDS = ("Texts", "Numbers", "Names", "OneOrMore", "Label")  # may also be typed as on the command line


def schema() -> dict[str, Any]:
    """It knows every key and its type. It requires none, since a factor may supply any, and allows `null` for each."""
    blocks: dict[str, list[Any]] = {
        "population": [family.population for family in offering("population")] + [GeneratorBlock],
        "analysis": [family.analysis for family in FAMILIES.values()],
        "data": [DataBlock],
    }
    models: list[Any] = [
        StudyFile,
        Level,
        Sweep,
        FromTruth,
        *(model for choices in blocks.values() for model in choices),
    ]
    references, shared = models_json_schema([(model, "validation") for model in models])
    definitions = shared["$defs"]

    def one_of(*choices: Any) -> dict[str, Any]:
        return {"anyOf": [references[choice, "validation"] for choice in choices]}

    for name in ("StudyFile", "Level"):
        definitions[name]["properties"] |= {key: one_of(*choices) for key, choices in blocks.items()}
    levels = {"type": "object", "additionalProperties": {"anyOf": [references[Level, "validation"], {"type": "null"}]}}
    definitions["StudyFile"]["properties"]["factors"]["additionalProperties"] = {
        "anyOf": [references[Sweep, "validation"], levels]
    }
    for analysis in blocks["analysis"]:
        kinds = definitions["FromTruth"]["properties"]["kind"]
        priors = definitions[analysis.model_fields["priors"].annotation.__name__]
        priors["properties"]["from_truth"] = {"anyOf": [dict(kinds), references[FromTruth, "validation"]]}
    for shorthand in SHORTHANDS:
        definitions[shorthand] = {}
    for definition in definitions.values():
        definition.pop("required", None)
        if "properties" in definition:
            definition["properties"] = {key: _nullable(value) for key, value in definition["properties"].items()}
    # A generator takes any key, so a population can be checked only in a file without plugins.
    built_in = {"population": _nullable(one_of(*blocks["population"][:-1]))}
    in_levels = {"additionalProperties": {"additionalProperties": {"properties": built_in}}}
    strict = {"if": {"required": ["plugins"]}, "else": {"properties": built_in | {"factors": in_levels}}}
    return {"$schema": DIALECT, **definitions.pop("StudyFile"), **strict, **shared}


def schema_text() -> str:
    """One line for each definition, so that a change shows as one."""
    values = schema()
    definitions = ",\n".join(f"  {json.dumps(name)}: {json.dumps(each)}" for name, each in values.pop("$defs").items())
    return f'{json.dumps(values, indent=1)[:-2]},\n "$defs": {{\n{definitions}\n }}\n}}\n'


def _nullable(key: dict[str, Any]) -> dict[str, Any]:
    notes = {name: key.pop(name) for name in ("description", "default") if name in key}
    key.pop("title", None)
    choices = key["anyOf"] if list(key) == ["anyOf"] else [key]
    return notes | {"anyOf": [*(choice for choice in choices if choice != {"type": "null"}), {"type": "null"}]}


if __name__ == "__main__":
    print(schema_text(), end="")
