"""What needs real processes: plug-ins in workers, a cluster, and runs that are cut short."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "plugin"
COMMAND = [sys.executable, "-m", "stsfinegrain"]
FORBID_READING = """
import sys

def refuse(event, arguments):
    if event == "open" and {folder!r} in str(arguments[0]):
        raise PermissionError(arguments[0])

sys.addaudithook(refuse)
"""
STALLING = """
import os, pathlib, time
from stsfinegrain import SimilarityModel, register_model

@register_model("stalling")
class Stalling(SimilarityModel):
    def fit(self, pairs, scores):
        log = pathlib.Path(os.environ["FITS"])
        with log.open("a") as file:
            file.write("x")
        if log.stat().st_size == 3:
            time.sleep(600)
        return self

    def similarity(self, pair):
        return len(pair.a)
"""


def run(*arguments, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    return subprocess.run([*COMMAND, *map(str, arguments)], timeout=300, **options)


def folds(*arguments, **options):
    done = run("evaluate", "--folds", 4, "--format", "json", *arguments, **options)
    assert done.returncode == 0, done.stderr
    return [result["folds"] for result in json.loads(done.stdout)["results"]]


def test_the_example_gives_one_result_installed_or_as_a_file_and_in_workers(small_corpus, tmp_path):
    source = shutil.copytree(EXAMPLE, tmp_path / "source")
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--quiet"]
    target = ["--target", tmp_path / "site", source]
    subprocess.run([sys.executable, "-m", "pip", "install", *offline, *target], check=True)
    models = [
        part for name in ("jaccard", "overlap-ridge", "ensemble") for part in ("--model", name)
    ]
    common = "--corpus", small_corpus, "--normalizer", "first-five", "--tagger", "by-shape", *models

    installed = folds(*common, "--jobs", 1, env=os.environ | {"PYTHONPATH": str(tmp_path / "site")})
    assert folds(*common, "--jobs", 2, "--plugin", EXAMPLE / "sts_example.py") == installed


def test_a_plugins_scikit_learn_estimator_is_saved_without_pickle(small_corpus, tmp_path):
    plugin, model = ("--plugin", EXAMPLE / "sts_example.py"), tmp_path / "model"
    run("train", *plugin, "--model", "overlap-ridge", "--corpus", small_corpus, "--output", model)
    assert 0 <= float(run("score", "Pada kiša", "Kiša lije", "--model", model, *plugin).stdout) <= 5
    assert "Load that model's plug-in" in run("score", "a", "b", "--model", model).stderr


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("\nimport absent", "line 2: ModuleNotFoundError"),
        ("def (", "line 1: SyntaxError"),
        ("import stsfinegrain as s; s.register_model('joint')(int)", "named 'joint' exists"),
    ],
)
def test_a_broken_plugin_is_pointed_at(code, message, cli, tmp_path):
    (tmp_path / "mine.py").write_text(code)
    found = cli("list", "--plugin", tmp_path / "mine.py")
    assert found.status == 2
    assert message in found.err


@pytest.mark.parametrize("cut", [signal.SIGKILL, signal.SIGINT])
def test_a_run_that_is_cut_short_resumes_from_its_folds(cut, small_corpus, tmp_path, private_cache):
    plugin, fits = tmp_path / "stalling.py", tmp_path / "fits"
    plugin.write_text(STALLING)
    fits.touch()
    environment = os.environ | {"FITS": str(fits)}
    arguments = ["--corpus", small_corpus, "--plugin", plugin, "--model", "stalling", "--jobs", "1"]
    process = subprocess.Popen(
        [*COMMAND, "evaluate", "--folds", "4", *arguments],
        env=environment,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while fits.stat().st_size < 3 and process.poll() is None:
        time.sleep(0.05)
    process.send_signal(cut)
    message = process.communicate(timeout=60)[1]
    if cut == signal.SIGINT:
        assert (process.returncode, message.split()[-1]) == (130, "Interrupted.")
        plugin.write_text(STALLING + "# edited, so that its folds are stale\n")

    (resumed,) = folds(*arguments, env=environment)

    assert len(resumed) == 4
    assert fits.stat().st_size == 3 + (2 if cut == signal.SIGKILL else 4)
    assert len(list(private_cache.rglob("*.jsonl"))) == (0 if cut == signal.SIGKILL else 1)


def test_a_cluster_that_cannot_read_the_inputs_gives_the_serial_numbers(small_corpus, tmp_path):
    from distributed import Client, LocalCluster

    corpus = shutil.copy(small_corpus, tmp_path)
    plugin = shutil.copy(EXAMPLE / "sts_example.py", tmp_path)
    (tmp_path / "v.vec").write_text("je 1 2\nu 2 1\nna 1 1\nza 0 1\n")
    (tmp_path / "f.txt").write_text("je 50\nu 20\n")
    arguments = ["--corpus", corpus, "--plugin", plugin, "--vectors", tmp_path / "v.vec"]
    arguments += [
        "--frequencies",
        tmp_path / "f.txt",
        "--model",
        "overlap-ridge",
        "--model",
        "pos-tf-stss",
    ]
    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        Client(cluster) as client,
    ):
        client.run(exec, FORBID_READING.format(folder=str(tmp_path)), {})
        with pytest.raises(PermissionError):
            client.submit(Path(corpus).read_bytes).result()
        found = folds(*arguments, "--scheduler", cluster.scheduler_address)
        assert any(client.run(eval, "'numba' in __import__('sys').modules", {}).values())
    assert found == folds(*arguments, "--jobs", 1)


def test_a_lone_worker_does_the_work_and_its_death_is_an_error(small_corpus, tmp_path):
    import dask
    from distributed import LocalCluster

    (tmp_path / "fatal.py").write_text(STALLING.replace("log = ", "os._exit(1); log = "))
    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        LocalCluster(n_workers=1, threads_per_worker=1, **local) as cluster,
    ):
        model = "--plugin", tmp_path / "fatal.py", "--model", "stalling"
        done = run(
            "evaluate", "--corpus", small_corpus, *model, "--scheduler", cluster.scheduler_address
        )
    assert done.returncode == 2
    assert "gave up on a fold" in done.stderr


def test_two_runs_may_share_a_cache(small_corpus, private_cache):
    command = [*COMMAND, "evaluate", "--corpus", small_corpus, "--model", "joint"]
    both = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
    first, second = (process.communicate()[0] for process in both)
    assert first == second != b""
    assert [path for path in private_cache.rglob("*") if path.is_file()] == []


def test_a_closed_pipe_ends_quietly(small_corpus):
    reading, writing = os.pipe()
    os.close(reading)
    done = run("score", "--input", small_corpus, stdout=writing)
    os.close(writing)
    assert done.returncode == 1
    assert "Error" not in done.stderr


def test_a_full_disk_leaves_the_earlier_file_whole(small_corpus, tmp_path):
    import resource

    (tmp_path / "out.tsv").write_text("earlier")
    done = run(
        *("score", "--input", small_corpus, "--output", tmp_path / "out.tsv"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
    )
    assert done.returncode == 2
    assert "Cannot write" in done.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_a_cache_that_cannot_be_written_does_not_stop_a_run(cli, small_corpus, monkeypatch):
    monkeypatch.setenv("STSFINEGRAIN_CACHE", str(small_corpus / "not a folder"))
    done = cli("evaluate", "--corpus", small_corpus, "--model", "joint")
    assert done.status == 0
    assert "cannot resume" in done.err


@pytest.mark.parametrize(
    ("arguments", "unneeded"),
    [
        (["--help"], {"numpy"}),
        (["score", "Pada kiša", "Kiša"], {"sklearn", "numba", "scipy", "gensim", "torch", "flask"}),
    ],
)
def test_a_command_imports_only_what_it_needs(arguments, unneeded):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.split("|")[-1].strip() for line in lines}
    assert "click" in imported
    assert not imported & unneeded
