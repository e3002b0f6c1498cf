"""Join runs of `stsfinegrain benchmark`, and print their table as Markdown.

Usage: python benchmarks/scoreboard.py RUN... [--rename OLD NEW]... [--store FILE] [--output FOLDER]

A RUN is an output folder or a results file. `--store` writes the joined results without the gold
scores, which belong to the corpora. `--output` writes their report, as `benchmark` does.
"""

import argparse
from dataclasses import replace

from stsfinegrain import load_results
from stsfinegrain.experiments.benchmark import BenchmarkResults
from stsfinegrain.experiments.result import labels_of
from stsfinegrain.io.atomic import write_text
from stsfinegrain.io.rendering import to_json


def joined(runs, names=()):
    """Join the runs, keep one of each repeated result, and give systems their new `names`."""
    results = list({r.signature: r for run in runs for r in load_results(run)}.values())
    labels, names = labels_of(results), dict(names)
    if unknown := names.keys() - set(labels.values()):
        raise SystemExit(
            f"Nothing is labelled {min(unknown)!r}. Choose from: {sorted(set(labels.values()))}"
        )
    return BenchmarkResults(replace(r, model=names.get(labels[r], r.model)) for r in results)


def store(results, path):
    document = results.document()
    for record in document["results"]:
        if record["metric"] != "search":  # whose gold is all ones
            del record["gold"]
    write_text(path, to_json(document) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+")
    parser.add_argument("--rename", nargs=2, action="append", default=[])
    parser.add_argument("--store")
    parser.add_argument("--output")
    given = parser.parse_args()
    found = joined(given.runs, given.rename)
    print(found.render("markdown"))
    if given.store:
        store(found, given.store)
    if given.output:
        found.write(given.output)
