"""Nothing reports home. A program that could is run without a network, so no test can either."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
NO_NETWORK = ["unshare", "--map-root-user", "--net"]
SCORE = "import stsfinegrain; stsfinegrain.similarity('Pada kiša', 'Kiša lije')"
IN_A_WORKER = """
import joblib, os, stsfinegrain
score = joblib.delayed(stsfinegrain.similarity)
os.environ.pop("ORT_DISABLE_TELEMETRY")  # as on another machine
joblib.Parallel(2)([score("Pada kiša", "Kiša lije")])
"""


@pytest.fixture
def run(tmp_path):
    """Run Python with an empty home folder, and no variable by which a library would keep quiet."""

    def python(*arguments, prefix=()):
        environment = {"HOME": str(tmp_path), "PATH": os.environ["PATH"], "PYTHONPATH": str(ROOT)}
        command = [*prefix, sys.executable, *arguments]
        return subprocess.check_output(command, env=environment, text=True)

    return python


@pytest.mark.parametrize(
    "arguments",
    [["-c", SCORE], ["-c", IN_A_WORKER], ["-m", "stsfinegrain", "score", "Pada kiša", "Sneg"]],
    ids=["library", "worker", "command"],
)
def test_scoring_leaves_no_device_id_or_events(arguments, run, tmp_path):
    if not shutil.which("unshare") or subprocess.call([*NO_NETWORK, "true"]):
        pytest.skip("needs `unshare`, to run without a network")
    run(*arguments, prefix=NO_NETWORK)
    assert [path for path in tmp_path.rglob("*") if "onnxruntime" in str(path).lower()] == []


def test_telemetry_is_off_before_onnx_runtime_loads(run, tmp_path):
    spy = "import os; print(os.environ.get('ORT_DISABLE_TELEMETRY'), flush=True); os._exit(0)"
    (tmp_path / "onnxruntime.py").write_text(spy)
    assert run("-c", f"import sys; sys.path.insert(0, {str(tmp_path)!r}); {SCORE}") == "1\n"


def test_events_are_switched_off_where_the_program_imported_onnx_runtime_first(run):
    program = (
        "import os, sys, types; first = sys.modules['onnxruntime'] = types.ModuleType('first');"
        "first.disable_telemetry_events = lambda: (print('off', flush=True), os._exit(0));"
    )
    assert run("-c", program + SCORE) == "off\n"


def test_a_download_tells_the_hub_nothing_of_the_machine(neural_extra, monkeypatch):
    from huggingface_hub.utils import build_hf_headers

    from stsfinegrain import ResourceError, make_model

    def download(*_, **__):
        raise OSError(build_hf_headers()["user-agent"])

    # As if the program had imported it first.
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", False)
    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    monkeypatch.delenv("STSFINEGRAIN_OFFLINE")
    with pytest.raises(ResourceError, match="python/") as caught:
        make_model("cross-encoder", encoder="nobody/absent").external_resources()
    assert "torch/" not in str(caught.value)
