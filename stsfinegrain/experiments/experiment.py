"""All that `stsfinegrain evaluate` does: a grid of systems, corpora and seeds."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from stsfinegrain._typing import PathLike, Progress
from stsfinegrain.data.corpora.corpus import Corpus
from stsfinegrain.errors import InputError
from stsfinegrain.experiments import grid
from stsfinegrain.experiments.checkpoints import Checkpoints
from stsfinegrain.experiments.entries import Entry, model_entries
from stsfinegrain.experiments.evaluation import Runner
from stsfinegrain.experiments.predictions import predictions_entry
from stsfinegrain.experiments.protocols import Plan, make_plan, plan_for, plan_for_testing
from stsfinegrain.experiments.results import Results
from stsfinegrain.experiments.standings import Standings
from stsfinegrain.experiments.trials import Target, Trial
from stsfinegrain.models.catalog import PAPER_MODELS
from stsfinegrain.preprocessing.coverage import open_resources
from stsfinegrain.preprocessing.pairs import Pairs
from stsfinegrain.preprocessing.preprocessor import Preprocessor


def run_experiment(
    models: Any = (),
    corpora: Any = (),
    *,
    scorers: Any = (),
    predictions: Iterable[PathLike] | PathLike = (),
    tests: Any = (),
    params: Mapping[str, Any] | None = None,
    preprocessors: Any = (),
    seeds: Iterable[int] | int = (),
    protocol: str | None = None,
    folds: int = 10,
    metric: str | None = None,
    baseline: str | None = None,
    jobs: int | None = 1,
    scheduler: str | None = None,
    checkpoints: Checkpoints | PathLike | None = None,
    progress: Progress | None = None,
) -> Results:
    """Evaluate every model, scorer and file of predictions on every corpus, with every seed.

    Each plural argument takes one item or a list, and a list in `params` is the values to try.
    With `tests`, a model is fitted to the whole of each corpus, and tested on each of those.
    """
    models, ready, files = (
        grid.listed(models),
        grid.named_scorers(scorers),
        grid.listed(predictions),
    )
    if not (models or ready or files):
        models = PAPER_MODELS[:3] if protocol == "full" else PAPER_MODELS
    by_seed = {s: grid.model_grid(models, params, s) for s in grid.listed(seeds) or [None]}
    tested, sources = grid.loaded(tests), grid.loaded(corpora)
    if not sources and (models or not tested):
        sources = [grid.default_corpus()]
    if tested and protocol is not None:
        raise InputError("With --test, a model is fitted to all of --corpus. Omit --protocol.")
    preparing = [Prepared(given) for given in grid.preprocessors_of(preprocessors)]
    has_files = any(p.preprocessor.tags or p.preprocessor.conllu for p in preparing)
    if has_files and len(sources) + len(tested) > 1:
        raise InputError("A file of tags or lemmas covers one corpus. Run each corpus on its own.")
    if files and len(tested or sources) > 1:
        raise InputError("A file of predictions covers one corpus. Run each corpus on its own.")

    entries: list[Entry] = []
    for corpus, training in _pairings(sources, tested):
        for seed, variants in by_seed.items():
            if tested:
                plan = plan_for_testing(corpus, training, folds, seed or 0, metric)
            else:
                plan = plan_for(corpus, protocol, folds, seed or 0, metric)
            trials = [p.trial(corpus, plan, training) for p in preparing if variants]
            entries += model_entries([(model, trial) for trial in trials for model in variants])
            target, lender = Target.of(corpus, plan), whole(training) if training else None
            entries += [scorer.entry(target, lender) for scorer in ready]
            entries += [predictions_entry(path, target) for path in files]
    runner = Runner(jobs, scheduler, checkpoints, progress)
    return run_entries(Results(baseline=baseline), entries, runner, tested or sources)


def run_entries(
    results: Results, entries: Sequence[Entry], runner: Runner, corpora: Sequence[Corpus]
) -> Results:
    """Fill `results`, having checked its baseline. Entries that repeat another are run once."""
    distinct = {(e.blank.signature, e.blank.seed): e for e in entries}
    Standings([entry.blank for entry in distinct.values()], results.baseline).check_baseline()
    results.extend(runner.run(list(distinct.values())))
    results.corpora = {corpus.fingerprint: corpus for corpus in corpora}
    return results


def whole(corpus: Corpus) -> Target:
    """Return a corpus as one to fit to, which must be neither constant nor tiny."""
    return Target.of(corpus, make_plan(corpus.scores, "full"))


@dataclass
class Prepared:
    """One preprocessor's pairs, made once for each corpus."""

    preprocessor: Preprocessor
    _pairs: dict[str, Pairs] = field(default_factory=dict)

    def trial(self, corpus: Corpus, plan: Plan, training: Corpus | None = None) -> Trial:
        """Return a trial on a corpus, perhaps of a model that is fitted to another."""
        if corpus.fingerprint not in self._pairs:
            self._pairs[corpus.fingerprint] = self.preprocessor.transform(corpus.texts)
            open_resources(self._pairs[corpus.fingerprint])
        fitted_to = None if training is None else self.trial(training, whole(training).plan)
        return Trial(self._pairs[corpus.fingerprint], corpus.scores, plan, corpus, fitted_to)


def _pairings(
    sources: Sequence[Corpus], tested: Sequence[Corpus]
) -> Iterator[tuple[Corpus, Corpus | None]]:
    """Return each corpus to test on, with the other corpus to fit to if there is one."""
    return product(tested, sources) if tested and sources else product(tested or sources, [None])
