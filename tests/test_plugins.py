import subprocess
import sys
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

    assert foreign_code(Mine) == [Mine.score]


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_plug_in_that_fails_is_named_with_its_line_also_in_a_worker(jobs, tmp_path):
    (plugin := tmp_path / "faulty.py").write_text(
        "from stsfinegrain import SimilarityModel, register_model\n"
        "@register_model('faulty')\n"
        "class Faulty(SimilarityModel):\n"
        "    def similarity(self, pair):\n"
        "        return 1 / 0\n"
    )
    options = ["--plugin", plugin, "--model", "faulty", "--corpus", "sample", "--jobs", str(jobs)]
    command = [sys.executable, "-m", "stsfinegrain.evaluate", *options]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2
    assert "faulty.py, line 5" in done.stderr
    assert "Traceback" not in done.stderr
