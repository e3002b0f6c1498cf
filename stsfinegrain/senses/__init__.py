"""Clustering paraphrases by word sense, after Cocos and Callison-Burch (NAACL 2016)."""

from typing import TYPE_CHECKING

from stsfinegrain.plugins import lazy_exports

if TYPE_CHECKING:
    from stsfinegrain.senses.benchmarks import Benchmark, load_benchmark
    from stsfinegrain.senses.clustering import SenseClusterer
    from stsfinegrain.senses.evaluation import evaluate_senses
    from stsfinegrain.senses.lexicon import Lexicon
    from stsfinegrain.senses.metrics import paired_f, v_measure
    from stsfinegrain.senses.wordsets import read_paraphrase_sets

__all__ = [
    "Benchmark", "Lexicon", "SenseClusterer", "evaluate_senses", "load_benchmark", "paired_f",
    "read_paraphrase_sets", "v_measure",
]  # fmt: skip
__getattr__, __dir__ = lazy_exports(__name__)
