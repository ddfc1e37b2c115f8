"""A key of a block becomes a flag, whatever its type."""

from typing import Literal

import pytest
from pydantic import Field

from enumix.cli import Parser, _attach_values
from enumix.cli.flags import add_keys
from enumix.settings import Settings


class Block(Settings):
    degree: int = 1
    knots: list[float] = Field([])
    terms: list[str] = Field(["intercept"])
    trait: bool | None = None
    floor: float | Literal[False] | None = None
    dependent: list[tuple[str, str]] = Field([])
    loadings: Literal["free"] | list[list[float]] | None = None


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("--degree 2 --knots -1.5,2", {"degree": 2, "knots": [-1.5, 2]}),
        ("--terms none", {"terms": []}),
        ("--terms 1,no", {"terms": ["1", "no"]}),
        ("--trait", {"trait": True}),
        ("--trait true", {"trait": True}),
        ("--no-trait", {"trait": False}),
        ("--trait false", {"trait": False}),
        ("--floor false", {"floor": False}),
        ("--floor 0", {"floor": 0.0}),
        ("--dependent u2:u3,a:b --dependent 1:2", {"dependent": [("u2", "u3"), ("a", "b"), ("1", "2")]}),
        ("--loadings free", {"loadings": "free"}),
        ("--loadings 1:0,1:1", {"loadings": [[1, 0], [1, 1]]}),
        ("--loadings [[1,0],[1,1]]", {"loadings": [[1, 0], [1, 1]]}),
    ],
)
def test_what_is_typed_reaches_the_block(typed, expected):
    parser = Parser()
    add_keys(parser.add_argument_group(), {key: {"any": field} for key, field in Block.model_fields.items()})
    options = vars(parser.parse_args(_attach_values(typed.split(), parser)))
    block = Block.parse({key: value for key, value in options.items() if value is not None})
    found = block.model_dump(exclude_unset=True)
    assert found == expected and list(map(type, found.values())) == list(map(type, expected.values()))
