"""The benchmark: its tasks, how a system searches in one, and what its results say together."""

import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from stsfinegrain.data.corpus import Corpus, fingerprint_of, load_corpus, recognize
from stsfinegrain.errors import InputError, ResourceError, StsWarning
from stsfinegrain.experiments import grid, tables
from stsfinegrain.experiments.comparison import LEVEL, Standings
from stsfinegrain.experiments.metrics import METRICS, SEARCH, Fold
from stsfinegrain.experiments.protocols import Plan
from stsfinegrain.experiments.result import SEEN, Result, grouped
from stsfinegrain.experiments.results import Results
from stsfinegrain.experiments.runner import Done, Task
from stsfinegrain.experiments.signature import key_of
from stsfinegrain.experiments.systems import ModelSystem, Pending, ScorerSystem, answers_to
from stsfinegrain.io.rendering import Marked, PrintedTable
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
# A search task's corpus, the least gold score of a query's right row, and its fingerprint.
_SEARCHES = {
    "search.clss": ("clss.phrase-sentence", 2, "8a40fed5de6e5ec4"),
    "search.tatoeba": ("tatoeba.sr", 1, "b2052c5448ed5455"),
    "search.xsid": ("xsid.sr", 1, "5251abfde9acfec9"),
    "search.contrasts": ("contrasts", 1, "0499780adceff9a2"),
}
_DEPTH = 10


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
            is_search = isinstance(task, str) and task in _SEARCHES
            chosen.append(_load_search(task) if is_search else task if given else load_corpus(task))
        except ResourceError as error:
            if given:
                raise
            missing[task] = error
    if missing:
        message = f"Left out {', '.join(missing)}. {next(iter(missing.values()))}"
        warnings.warn(message, StsWarning, stacklevel=3)
    return grid.load_corpora(chosen, corpus, **reading)


def _load_search(name: str) -> SearchTask:
    source, least, fingerprint = _SEARCHES[name]
    task = SearchTask.of(
        load_corpus(source), least, name, name in ("search.clss", "search.tatoeba")
    )
    if not task.fingerprint.startswith(fingerprint):
        raise ResourceError(f"{name} came out differently here. Upgrade stsfinegrain.")
    return task


def schedule_search(system: ModelSystem | ScorerSystem, task: SearchTask, seed: int) -> Pending:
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
        tasks.append(Task(own, keys, asking.system, asking.pairs, "itself", ask=ask))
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

    def _layout(self, standings: Standings, marked: bool, ranked: bool) -> list[PrintedTable]:
        labels, with_tests = standings.labels, marked or standings.baseline is not None
        systems = list(dict.fromkeys(labels.values()))
        rows: list[list[Any]] = []
        for same in grouped(labels, lambda result: result.corpus_fingerprint):
            first, metric = same[0], METRICS[same[0].metric].short_title
            cells = {labels[r]: _with_interval(standings.cell(r, with_tests), r) for r in same}
            found = (cells.get(system, "not run") for system in systems)
            rows.append([tables.corpus_title(first), metric, f"{first.chance:.2f}", *found])
            further = {labels[result]: tables.further(result, f"{metric}, ") for result in same}
            for name in dict.fromkeys(name for figures in further.values() for name in figures):
                cells = {labels[r]: _marked(name, further[labels[r]].get(name), r) for r in same}
                chance = _chance(name, first)
                rows.append([None, name, chance and f"{chance:.2f}", *map(cells.get, systems)])

        notes = tables.notes_on(standings, standings.results, marked, rows)
        for own in grouped((result for result in labels if result.trained_on), labels.get):
            notes.append(f"{labels[own[0]]} was {'; '.join(sorted(set(map(_training, own))))}.")
        notes += [f"Tasks not run: {', '.join(absent)}." for absent in [self._absent()] if absent]
        notes += ["A system is good only if it holds on all the tasks."]
        notes += [tables.signature_of(standings.results)]
        title = "The benchmark, with 95% intervals"
        return [PrintedTable(["task", "metric", "chance", *systems], rows, title, notes, digits=3)]

    def _document(self, standings: Standings) -> dict[str, Any]:
        ran = {(label, result.corpus) for result, label in standings.labels.items()}
        tasks = dict.fromkeys([*(result.corpus for result in standings.results), *self._absent()])
        every = ((label, t) for t in tasks for label in dict.fromkeys(standings.labels.values()))
        not_run = [{"label": label, "corpus": t} for label, t in every if (label, t) not in ran]
        return super()._document(standings) | {"not_run": not_run}

    def _overview(self, standings: Standings) -> dict[str, Any]:
        """Say what each task is, and which systems lead in it: the best, and any level with it."""
        standings = standings if standings.baseline is None else Standings(standings.results)
        tasks, tests = {}, standings.against_reference
        for same in grouped(standings.results, lambda result: result.corpus_fingerprint):
            first = same[0]
            fair = sorted((r for r in same if not (r.seen or r.undefined)), key=lambda r: -r.value)
            leaders = [
                r for r in fair if r not in tests or tests[r].p_holm >= LEVEL or r is fair[0]
            ]
            if fair and np.fmin(fair[0].value, fair[0].interval[0]) <= first.chance:
                leaders = []
            text, labels = TASKS.get(recognize(first.corpus_fingerprint) or first.corpus) or (
                first.corpus,
                "",
            )
            about = {
                "text": text,
                "labels": labels,
                "size": tables.size_of(first),
                "metric": METRICS[first.metric].short_title,
            }
            tasks[tables.corpus_title(first)] = about | {"fair": fair, "leaders": leaders}
        leads = Counter(standings.labels[r] for task in tasks.values() for r in task["leaders"])
        counted = Counter(standings.labels[r] for task in tasks.values() for r in task["fair"])
        absent = {name: TASKS[name][0] for name in self._absent()}
        return {
            "tasks": tasks,
            "leads": leads,
            "counted": counted,
            "absent": absent,
            "labels": standings.labels,
        }

    def _absent(self) -> list[str]:
        """Return the named tasks that the run lacks, unless it is of a user's tasks alone."""
        absent = [name for name in TASKS if all(result.corpus != name for result in self)]
        return absent if len(absent) < len(TASKS) else []


def _chance(figure: str, result: Result) -> float | None:
    known = {"RMSE": float(result.gold.std()), "no-answer AUC": 0.5}
    return result.chance if figure.startswith("top-1") else known.get(figure)


def _marked(figure: str, value: float | None, result: Result) -> Marked | None:
    if value is None:
        return None
    chance = _chance(figure, result)
    is_poor = chance is not None and (value >= chance if figure == "RMSE" else value <= chance)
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
