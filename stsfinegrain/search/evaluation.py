"""The benchmark's search tasks, and the figures of any ranker on them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from stsfinegrain.data.corpus import load_corpus
from stsfinegrain.scoring.scorer import Scorer
from stsfinegrain.search.index import Index

# Each search task, and the corpus that it is made of.
SEARCH_TASKS = {
    "clss": "clss.phrase-sentence",
    "tatoeba": "tatoeba.sr",
    "xsid": "xsid.sr",
    "contrasts": "contrasts",
}
DEPTH = 10
_LEAST_GOLD = 2  # of a phrase that is taken as a query for its sentence

Ranking = list[tuple[str, float]]  # the best rows for a query, each with its ranker's score
Ranker = Callable[[Sequence[str], Sequence[str]], list[Ranking]]  # of the queries and the rows


class SearchTask(NamedTuple):
    """Queries, each one's right row, and all the rows."""

    queries: list[str]
    answers: list[str]
    rows: list[str]

    def halved(self) -> "SearchTask":
        """Return the task without the right row of every second query."""
        gone = set(self.answers[1::2])
        return self._replace(rows=[row for row in self.rows if row not in gone])


def load_search_task(name: str) -> SearchTask:
    """Build one of the `SEARCH_TASKS`."""
    corpus = load_corpus(SEARCH_TASKS[name])
    least = 1 if corpus.kind == "choice" else _LEAST_GOLD
    right = [pair for pair, gold in zip(corpus.texts, corpus.scores, strict=True) if gold >= least]
    queries, answers = map(list, zip(*right, strict=True))
    only_asked = set(queries) - set(answers) if name == "tatoeba" else set()
    rows = [row for row in dict.fromkeys(b for _, b in corpus.texts) if row not in only_asked]
    return SearchTask(queries, answers, rows)


def index_ranker(scorer: Scorer) -> Ranker:
    """Return a ranker that searches as a user would."""

    def rank(queries: Sequence[str], rows: Sequence[str]) -> list[Ranking]:
        found = Index(rows, scorer=scorer).query_all(queries, top=DEPTH)
        return [[(hit.text, hit.relevance) for hit in hits] for hits in found]

    return rank


def reciprocal_ranks(task: SearchTask, ranker: Ranker) -> np.ndarray:
    """Return 1 over the place of each query's right row, or 0 if it is not among the first ten."""
    rankings = ([row for row, _ in found[:DEPTH]] for found in ranker(task.queries, task.rows))
    return np.array(
        [
            1 / (rows.index(answer.strip()) + 1) if answer.strip() in rows else 0
            for rows, answer in zip(rankings, task.answers, strict=True)
        ]
    )


def no_answer_auc(task: SearchTask, ranker: Ranker) -> float:
    """Tell how well the first hit's score separates queries that have lost their right row."""
    from sklearn.metrics import roc_auc_score

    rows = task.halved().rows
    firsts = [found[0][1] if found else 0 for found in ranker(task.queries, rows)]
    return float(roc_auc_score(np.isin(task.answers, rows), firsts))
