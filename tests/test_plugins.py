from dataclasses import dataclass
from typing import NamedTuple, Protocol

import pytest

from stsfinegrain import Scorer
from stsfinegrain.plugins import blaming, foreign_code


class Row(NamedTuple):
    text: str


class Shape(Protocol):
    text: str


@dataclass(repr=False, eq=False, init=False)
class Record:
    text: str


@pytest.mark.parametrize("part", [Row, Shape, Record, Scorer])
def test_the_methods_that_python_gives_a_class_are_no_plug_in(part):
    assert foreign_code(part) == []
    with pytest.raises(ZeroDivisionError), blaming(part):
        raise ZeroDivisionError


def test_a_plug_in_is_its_own_methods_alone():
    class Mine(Row):
        def score(self):
            return 0

    assert foreign_code(Mine) == [Mine.score.__code__]
