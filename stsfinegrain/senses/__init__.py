"""Clustering paraphrases by word sense, after Cocos and Callison-Burch (NAACL 2016)."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stsfinegrain.senses.benchmarks import Benchmark, load_benchmark
    from stsfinegrain.senses.clustering import SenseClusterer
    from stsfinegrain.senses.evaluation import evaluate_senses
    from stsfinegrain.senses.lexicon import Lexicon
    from stsfinegrain.senses.metrics import paired_f, v_measure
    from stsfinegrain.senses.wordsets import read_paraphrase_sets

__all__ = [
    "Benchmark",
    "Lexicon",
    "SenseClusterer",
    "evaluate_senses",
    "load_benchmark",
    "paired_f",
    "read_paraphrase_sets",
    "v_measure",
]

# Imported when asked for, since `fetch` reads this package's downloads and must stay quick.
_MODULES = {
    "Benchmark": "benchmarks",
    "Lexicon": "lexicon",
    "SenseClusterer": "clustering",
    "evaluate_senses": "evaluation",
    "load_benchmark": "benchmarks",
    "paired_f": "metrics",
    "read_paraphrase_sets": "wordsets",
    "v_measure": "metrics",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
