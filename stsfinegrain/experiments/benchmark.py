"""The benchmark: its tasks, how a system searches in one, and what its results say together."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from stsfinegrain.data.corpus import Corpus, fingerprint_of, load_corpus, recognize
from stsfinegrain.errors import InputError, ResourceError, warn
from stsfinegrain.experiments import grid, tables
from stsfinegrain.experiments.checkpoints import Done
from stsfinegrain.experiments.comparison import LEVEL, Standings
from stsfinegrain.experiments.metrics import METRICS, PEARSON, SEARCH, Fold
from stsfinegrain.experiments.protocols import Plan, make_plan, testing_plan
from stsfinegrain.experiments.result import SEEN, Result, grouped
from stsfinegrain.experiments.results import Results
from stsfinegrain.experiments.runner import Task, writes
from stsfinegrain.experiments.signature import key_of
from stsfinegrain.experiments.systems import ModelSystem, Pending, ScorerSystem, answers_to
from stsfinegrain.io.rendering import Marked, PrintedTable
from stsfinegrain.models.base import ModelTags
from stsfinegrain.models.correlation import varies
from stsfinegrain.optimization.copies import pair_hashes
from stsfinegrain.scoring.scorer import Scorer
from stsfinegrain.search.index import Index

# Each task's kind of text, and its labels.
TASKS = {
    "sts.news.sr": ("News sentences", "Five people graded each pair from 0 to 5."),
    "clss.phrase-sentence": ("A phrase and a news sentence", "Five people graded each pair."),
    "clss.sentence-paragraph": ("A news sentence and a paragraph", "Five people graded each pair."),
    "paraphrase.sr": ("Paraphrases in news", "One person labelled each pair 0 or 1."),
    "tatoeba.sr": ("Everyday paraphrases", "Volunteers' translations, each against 4 lookalikes."),
    "xsid.sr": ("Requests to an assistant", "Of 15, the one that people gave the same intent."),
    "qrev.sr": ("Translated reviews", "Two people marked errors, and agree at only r = 0.52."),
    "xnli.hr": ("Contradictions in Croatian", "People wrote what follows, and what contradicts."),
    "contrasts": ("Near copies", "A paraphrase against a changed meaning; model-labelled."),
    "search.clss": ("Search in news by a phrase", "Its own sentence, if people graded it 2 to 4."),
    "search.tatoeba": ("Search for a paraphrase", "Another translation of an everyday sentence."),
    "search.xsid": ("Search for a request's intent", "The row that people gave the same intent."),
    "search.contrasts": ("Search among near copies", "The paraphrase; model-labelled."),
}
# A search task's corpus, a right row's least gold score, if it tests "no answer", and its hash.
_SEARCHES = {
    "search.clss": ("clss.phrase-sentence", 2, True, "8a40fed5de6e5ec4"),
    "search.tatoeba": ("tatoeba.sr", 1, True, "b2052c5448ed5455"),
    "search.xsid": ("xsid.sr", 1, False, "5251abfde9acfec9"),
    "search.contrasts": ("contrasts", 1, False, "0499780adceff9a2"),
}
_FOLDS, _DEPTH = 10, 10
_testing_plan = lru_cache(maxsize=1)(testing_plan)  # the systems of a task share one


@dataclass(frozen=True, eq=False)
class SearchTask(Corpus):
    """Pairs of a query and its right row, and all the `rows`, in an order that favours none."""

    rows: Sequence[str] = field(default=(), repr=False)
    tests_no_answer: bool = False

    @classmethod
    def of(cls, corpus: Corpus, least: float, name: str, tests_no_answer: bool) -> "SearchTask":
        """Ask each first text whose pair has the `least` score, among all the second texts."""
        right = np.flatnonzero(corpus.scores >= least)
        texts, lines = [corpus.texts[i] for i in right], [corpus.lines[i] for i in right]
        only_asked = {query for query, _ in texts} - {answer for _, answer in texts}
        rows = sorted({row for _, row in corpus.texts} - only_asked)
        fingerprint = fingerprint_of(texts + [(r, "") for r in rows], [1] * len(texts + rows))
        about = lines, (0, 1), corpus.licence, fingerprint, None
        task = cls(name, texts, np.ones(len(texts)), None, *about, withhold=corpus.withhold)
        return replace(task, rows=rows, tests_no_answer=tests_no_answer)


def load_tasks(tasks: Any, corpus: Any, **reading: Any) -> list[list[Corpus]]:
    """Load the tasks, by default all that can be had, and the corpus to fit to."""
    chosen, missing = [], {}
    for task in (given := grid.tables_in(tasks)) or TASKS:
        try:
            is_search = isinstance(task, str) and task.startswith("search.")
            is_search = is_search and (task in _SEARCHES or not Path(task).exists())
            chosen.append(_load_search(task) if is_search else task if given else load_corpus(task))
        except ResourceError as error:
            if given:
                raise
            missing[task] = error
    if missing:
        warn(f"Left out {', '.join(missing)}. {next(iter(missing.values()))}")
    return grid.load_corpora(chosen, corpus, **reading)


def _load_search(name: str) -> SearchTask:
    if name not in _SEARCHES:
        raise InputError(f"{name}: no such file or task. Choose from: {', '.join(TASKS)}.")
    source, least, tests_no_answer, fingerprint = _SEARCHES[name]
    task = SearchTask.of(load_corpus(source), least, name, tests_no_answer)
    if not task.fingerprint.startswith(fingerprint):
        raise ResourceError(f"{name} came out differently here. Upgrade stsfinegrain.")
    return task


def schedule(system: Any, task: Corpus, training: Plan | None, seed: int) -> Pending | None:
    """Test a system on a task, if it can do that one. What learns is fitted to `training`."""
    model = system.model if isinstance(system, ModelSystem) else None
    tags = model.model_tags if model else ModelTags(searches=True)
    if isinstance(task, SearchTask):
        return _searching(system, task, seed) if tags.searches and not tags.supervised else None
    if model and tags.searches and not (writes(model, "predict") or writes(model, "similarity")):
        return None
    folds = max(2, min(_FOLDS, len(task) // PEARSON.least_in_a_fold))  # as many as it can fill
    plan = _testing_plan(task, None, folds, seed)
    if task.n_test or not (tags.supervised and training):
        return system.schedule(plan)
    if task.fingerprint != training.corpus.fingerprint:
        return system.schedule(plan, training)
    own = system.schedule(make_plan(task, "cv", folds, seed))
    return own if plan.protocol == "cv" else _pooled(own, tags.on_gold_scale)


def _pooled(pending: Pending, on_gold_scale: bool) -> Pending:
    """Judge all the held-out predictions as one fold, as the other systems on that task are.

    Raw scores have another scale in each fold, which would lower r, so those are standardized.
    """

    def finish(done: Done) -> Result:
        result = pending.finish(done)
        indices, predictions = result.pooled()
        if not on_gold_scale and all(varies(fold.predictions) for fold in result.folds):
            raw = [fold.predictions for fold in result.folds]
            predictions = np.concatenate([(found - found.mean()) / found.std() for found in raw])
        order = np.argsort(indices)
        learned = {f"fold {n}": fold.params for n, fold in enumerate(result.folds) if fold.params}
        whole = Fold(indices[order], predictions[order], learned)
        return replace(result, protocol="pooled", folds=[whole])

    return pending._replace(finish=finish)


def _searching(system: ModelSystem | ScorerSystem, task: SearchTask, seed: int) -> Pending:
    """Ask for each right row's place, and for the best relevance once half of those are gone."""
    queries, gone = np.arange(len(task)), {answer for _, answer in task.texts[1::2]}
    plan = Plan(task, "test", SEARCH, seed, pair_hashes(task.texts), [(queries[:0], queries)])
    result, (asking,), _ = system.schedule(plan)
    rows: dict[str, Any] = {row: row for row in task.rows}
    record, tasks = asking.record | {"task": task.fingerprint}, []
    if isinstance(system, ModelSystem):
        table = system.prepared(replace(task, texts=[(row, "") for row in rows]))
        rows, record = {pair.a.given: pair.a for pair in table.pairs}, record | table.record
    for is_halved in (False, True)[: 1 + task.tests_no_answer]:
        left = tuple(row for text, row in rows.items() if not (is_halved and text in gone))
        own, ask = record | {"halved": str(is_halved)}, partial(_search, left, is_halved)
        keys = [key_of(own, key) for key in asking.keys]
        tasks.append(Task(own, keys, asking.system, asking.pairs, parallel="itself", ask=ask))
    result = replace(result, record=result.record | {"rows": str(len(rows))})

    def finish(done: Done) -> Result:
        ranks, *relevances = (answers_to(task, done) for task in tasks)
        return replace(result, folds=[Fold(queries, ranks, {}, None, *map(list, relevances))])

    return Pending(result, tasks, finish)


@lru_cache(maxsize=1)
def _index(rows: tuple[str, ...], scorer: Scorer) -> Index:
    return Index(list(rows), scorer=scorer)


def _search(rows: tuple[Any, ...], is_halved: bool, system: Any, pairs: Any) -> Iterator[float]:
    """Yield each query's best relevance in a halved table, or else its reciprocal rank."""
    top = 1 if is_halved else _DEPTH
    if isinstance(system, Scorer):
        queries, answers = zip(*pairs, strict=True)
        found = _index(rows, system).query_all(list(queries), top=top)
        ranked = ([(rows[hit.position], hit.relevance) for hit in hits] for hits in found)
    else:
        answers = tuple(pair.b.given for pair in pairs)
        scores = np.asarray(system.matrix([pair.a for pair in pairs], rows), float)
        if scores.shape != (len(pairs), len(rows)) or np.isnan(scores).any():
            raise InputError("A model's `matrix` must give each query a number for each row.")
        best = np.argsort(-scores, kind="stable")[:, :top]
        ranked = ([(rows[at].given, scores[n, at]) for at in ats] for n, ats in enumerate(best))
    for answer, hits in zip(answers, ranked, strict=True):
        rank = sum((row == answer) / place for place, (row, _) in enumerate(hits, 1))
        yield hits[0][1] if is_halved and hits else rank


class BenchmarkResults(Results):
    """The results of every system on every task, which print as one table."""

    def _layout(self, marked: bool, ranked: bool) -> list[PrintedTable]:
        standings, labels = self._standings, self._standings.labels
        systems = list(dict.fromkeys(labels.values()))
        rows: list[list[Any]] = []
        for same in grouped(labels, lambda result: result.corpus_fingerprint):
            first, metric = same[0], METRICS[same[0].metric].short_title
            cells = {labels[r]: _with_interval(standings.cell(r, marked), r) for r in same}
            found = (cells.get(system, "not run") for system in systems)
            rows.append([tables.corpus_title(first), metric, f"{first.chance:.2f}", *found])
            chances = {"RMSE": float(first.gold.std()), "no-answer AUC": 0.5}
            chances |= {f"{metric}, {name}": first.chance for name in first.categories or ()}
            for name, values in tables.further(same, f"{metric}, ").items():
                chance = chances.get(name)
                cells = {labels[r]: _marked(name, v, r, chance) for r, v in values.items()}
                rows.append([None, name, chance and f"{chance:.2f}", *map(cells.get, systems)])

        notes = tables.notes_on(standings, standings.results, marked, rows)
        for own in grouped((result for result in labels if result.trained_on), labels.get):
            notes.append(f"{labels[own[0]]} was {'; '.join(sorted(set(map(_training, own))))}.")
        notes += [f"Tasks not run: {', '.join(absent)}." for absent in [self._absent()] if absent]
        notes += ["A system is good only if it holds on all the tasks."]
        notes += [tables.signature_of(standings.results)]
        title = "The benchmark, with 95% intervals"
        return [PrintedTable(["task", "metric", "chance", *systems], rows, title, notes, digits=3)]

    def document(self) -> dict[str, Any]:
        """Return them as JSON values, with each system and task that was `not_run`."""
        ran = {(result.corpus, label): None for result, label in self._standings.labels.items()}
        tasks, labels = map(dict.fromkeys, zip(*ran, strict=True))
        missing = (run for run in product([*tasks, *self._absent()], labels) if run not in ran)
        return super().document() | {"not_run": [{"corpus": c, "label": s} for c, s in missing]}

    def _overview(self) -> dict[str, Any]:
        standings = Standings(self._standings.results) if self.baseline else self._standings
        by_task = grouped(standings.results, lambda result: result.corpus_fingerprint)
        tasks = {tables.corpus_title(same[0]): _verdict(same, standings) for same in by_task}
        leads, counted = (
            Counter(standings.labels[result] for task in tasks.values() for result in task[which])
            for which in ("leaders", "fair")
        )
        absent = {name: TASKS[name][0] for name in self._absent()}
        return {"tasks": tasks, "leads": leads, "counted": counted, "absent": absent}

    def _absent(self) -> list[str]:
        """Return the named tasks that the run lacks, unless it is of a user's tasks alone."""
        absent = [name for name in TASKS if all(result.corpus != name for result in self)]
        return absent if len(absent) < len(TASKS) else []


def _verdict(same: list[Result], standings: Standings) -> dict[str, Any]:
    """Say what a task is, and who leads in it: the best, and any that are level with it."""
    first, tests = same[0], standings.against_reference
    fair = sorted((r for r in same if not (r.seen or r.undefined)), key=lambda r: -r.value)
    level = [r for r in fair[1:] if r not in tests or tests[r].p_holm >= LEVEL]
    is_won = fair and np.fmin(fair[0].value, fair[0].interval[0]) > first.chance
    name = recognize(first.corpus_fingerprint) or first.corpus
    text, labels = TASKS.get(name, (first.corpus, ""))
    about = {"text": text, "labels": labels, "size": tables.size_of(first)}
    about["metric"] = METRICS[first.metric].short_title
    return {**about, "fair": fair, "leaders": fair[:1] + level if is_won else []}


def _marked(name: str, value: float, result: Result, chance: float | None) -> Marked:
    is_poor = chance is not None and (value >= chance if name == "RMSE" else value <= chance)
    return Marked(value, marks=SEEN * bool(result.seen) + "!" * is_poor)


def _with_interval(cell: Marked, result: Result) -> Marked:
    if not np.isfinite(result.interval).all():
        return cell
    return cell._replace(value="{:.3f} ({:.2f} to {:.2f})".format(result.value, *result.interval))


def _training(result: Result) -> str:
    if "scorer" in result.record:
        return f"trained on {result.trained_on}"
    if "training" in result.record:
        return f"fitted to all of {result.trained_on}"
    how = "fitted to its training part" if result.protocol == "split" else "cross-validated"
    return f"on {result.corpus}, {how}"
