"""Evaluate the models on STS.news.sr under both protocols, and write benchmarks/results/.

Usage: python benchmarks/record_results.py FOLDER [MODEL...]

FOLDER keeps the finished folds, so that the hours of fine-tuning can be resumed and shared. The
files leave out the gold scores, which belong to the corpus; `compare` fetches them.
"""

import sys
import time
from pathlib import Path

from stsfinegrain import Preprocessor, evaluate_model, list_models, load_corpus, make_model
from stsfinegrain.experiments import Results
from stsfinegrain.io.atomic import write_text
from stsfinegrain.io.rendering import to_json

RESULTS = Path(__file__).with_name("results")
FEWER_FOLDS = {("cross-encoder", "cv"): 5, ("neural-ensemble", "cv"): 5}  # to save an hour


def measured_model(name):
    """The cross-encoder is measured with the light recipe that the blend gives it."""
    return (
        make_model("neural-ensemble").members()[1][1]
        if name == "cross-encoder"
        else make_model(name)
    )


def pairs_per_second(model, corpus, pairs):
    """Time a fitted model from raw texts to scores. A network is as quick after little training."""
    size = 16 if model.model_tags.parallel == "itself" else len(pairs)
    model.fit(pairs[:size], corpus.scores[:size])
    texts = corpus.texts[:64] if model.external_resources() else corpus.texts
    model.predict(Preprocessor().transform(texts[:8]))
    start = time.perf_counter()
    model.predict(Preprocessor().transform(texts))
    return len(texts) / (time.perf_counter() - start)


def main(folder, *names):
    corpus = load_corpus("sts.news.sr")
    pairs = Preprocessor().transform(corpus.texts)
    for name in names or list_models():
        model = measured_model(name)
        results = []
        for protocol in ("paper", "cv"):
            plan = {"protocol": protocol, "folds": FEWER_FOLDS.get((name, protocol), 10)}
            results.append(
                evaluate_model(model, pairs, corpus.scores, **plan, jobs=None, checkpoints=folder)
            )
        rate = pairs_per_second(model, corpus, pairs)
        for result in results:
            document = Results([result]).document()
            del document["results"][0]["gold"]
            document["results"][0]["pairs_per_second"] = rate
            write_text(RESULTS / f"{name}.{result.protocol}.json", to_json(document) + "\n")
        print(name, *(f"{result.pearson:.4f}" for result in results), f"{rate:.0f}/s", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
