"""The memory that a neural model needs for long texts, beyond what it needs for short ones.

Usage: python benchmarks/long_texts.py MODEL [PAIRS] [NAME=VALUE...]

It fits the model to 8 short pairs, then predicts for PAIRS (100) pairs of 1,990 tokens a side.
"""

import resource
import sys
import time

import numpy as np

from stsfinegrain import Preprocessor, load_corpus, make_model

TOKENS = 1990


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (
        20 if sys.platform == "darwin" else 10
    )


def main(name, count="100", *params):
    sample = load_corpus("sample")
    short = Preprocessor().transform(sample.texts[:8])
    model = make_model(name, **dict(param.split("=") for param in params))
    model.fit(short, sample.scores[:8]).predict(short)
    words = [word for pair in Preprocessor().transform(sample.texts) for word in pair.a.words]
    drawn = np.random.default_rng(0).choice(words, (int(count), 2, TOKENS))
    before, start = peak_megabytes(), time.process_time()
    model.predict(Preprocessor().transform([" ".join(text) for text in both] for both in drawn))
    print(
        f"{name}: a peak of {before:,} MB on short texts, and {peak_megabytes() - before:,} MB "
        f"more on {count} long pairs, in {time.process_time() - start:,.0f} CPU seconds"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
