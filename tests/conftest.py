import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from stsfinegrain.cli.main import main

os.environ["STSFINEGRAIN_OFFLINE"] = "1"
if os.environ.get("STSFINEGRAIN_DATA"):  # some tests change folder
    os.environ["STSFINEGRAIN_DATA"] = str(Path(os.environ["STSFINEGRAIN_DATA"]).resolve())

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("STSFINEGRAIN_CACHE", str(folder))
    return folder


@pytest.fixture(scope="session")
def data_dir():
    if not os.environ.get("STSFINEGRAIN_DATA"):
        pytest.skip("needs the real corpora: set STSFINEGRAIN_DATA")
    return Path(os.environ["STSFINEGRAIN_DATA"])


@pytest.fixture(scope="session")
def reference_dir(data_dir):
    folder = data_dir.parent / "reference"
    if not folder.is_dir():
        pytest.skip("needs the Java tool's outputs in reference/, beside STSFINEGRAIN_DATA")
    return folder


@dataclass
class Run:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run the command line in this process: `cli("list", "--format", "json")`."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Run(stop.value.code, *capsys.readouterr())

    return run
