"""Run `stsfinegrain evaluate` on STS.news.sr under both protocols, and write benchmarks/results/.

Usage: python benchmarks/record_results.py FOLDER [MODEL...]

FOLDER keeps the finished folds, so that the hours of fine-tuning can be resumed and shared. The
files leave out the gold scores, which belong to the corpus; `compare` fetches them.
"""

import json
import subprocess
import sys
from pathlib import Path

from stsfinegrain import list_models, make_model
from stsfinegrain.io.atomic import write_text

RESULTS = Path(__file__).with_name("results")
FINE_TUNED = ("cross-encoder", "neural-ensemble")


def options(name: str, protocol: str) -> list[str]:
    """The cross-encoder gets the light recipe of the blend, and under `cv` both get 5 folds."""
    found = ["--model", name, "--protocol", protocol]
    found += ["--folds", "5"] * (name in FINE_TUNED and protocol == "cv")
    if name == "cross-encoder":
        light = make_model("neural-ensemble").members()[1][1].changed_params()
        found += [f"--param={key}={value}" for key, value in light.items()]
    return found


def main(folder: str, *names: str) -> None:
    command = [sys.executable, "-m", "stsfinegrain", "evaluate", "--corpus", "sts.news.sr"]
    for name in names or list_models():
        for protocol in ("cv", "paper"):
            given = [*options(name, protocol), "--output", folder, "--format", "json"]
            document = json.loads(subprocess.check_output(command + given))
            (result,) = document["results"]
            del result["gold"]
            write_text(RESULTS / f"{name}.{protocol}.json", json.dumps(document) + "\n")
            print(name, protocol, f"{result['value']:.4f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
