"""How well a text answers a query, from 0 to 1, by meaning and by spelling.

Similarity punishes a long answer to a short query, so this asks how much of the query is covered.
Words weigh by their rarity in the language and not in the table, so a value means the same in any
table. `scripts/fit_relevance.py` fitted the weights, on training pairs.
"""

from collections.abc import Callable, Sequence

import numpy as np
from rapidfuzz.distance import OSA
from rapidfuzz.process import cdist, extract

from stsfinegrain.normalizers.folding import strip_diacritics
from stsfinegrain.normalizers.wordlist import SHORTEST_TYPO, commonest_spellings, is_known
from stsfinegrain.preprocessing.pairs import Pair, Sentence
from stsfinegrain.scoring.scorer import Scorer

# A feature's weight for a scorer with an encoder, and for one without.
WEIGHTS = {
    "intercept": (-4.02, -3.19),
    "cosine": (1.06, 0.00),
    "score": (4.75, 2.02),
    "conflict": (-0.24, -0.49),
    "query matched": (1.30, 2.67),
    "keywords spelled": (0.26, 0.00),
    "spelled, if longer": (1.63, 0.00),
}
CLOSE = 0.6  # as a share of the scale: the score of a hit that goes before one with a conflict
_SPELLED_ALIKE = 0.5, 0.85  # the similarities of two words' letters that count for 0 and for 1


def features(
    pair: Pair, cosine: float, score: float, conflicts: bool, scorer: Scorer
) -> list[float]:
    """Return a value for each of the `WEIGHTS`. The query is `pair.a`."""
    query, text = pair.a, pair.b
    if not (len(query) and len(text)):
        return [1.0] + [0.0] * (len(WEIGHTS) - 1)
    stems, words = (
        cdist(a, b, scorer=OSA.normalized_similarity)
        for a, b in ((query.tokens, text.tokens), (query.words, text.words))
    )
    spelled = np.interp(np.maximum(stems, words).max(axis=1), _SPELLED_ALIKE, (0, 1))
    matched, weights = spelled.copy(), query.rarities**2 + 1e-3
    for i, _, strength in scorer.match_words(pair) if scorer.tags.explains else []:
        matched[i] = max(matched[i], min(strength, 1))
    share_spelled, share_matched = np.average([spelled, matched], axis=1, weights=weights)
    # A text as long as the query may be the query in other words. A longer one may hold it.
    longer = max(1 - len(query) / len(text), 0)
    return [
        *(1.0, cosine, float(np.interp(score, scorer.scale, (0, 1))), conflicts),
        *(share_matched, share_spelled / len(query), share_spelled * longer),
    ]


def relevances(rows: Sequence[list[float]], scorer: Scorer) -> np.ndarray:
    """Return the relevance of each row of `features`."""
    weights = np.array(list(WEIGHTS.values()))[:, 0 if scorer.can_embed else 1]
    return 1 / (1 + np.exp(-(np.reshape(rows, (-1, len(weights))) * weights).sum(axis=1)))


def corrected(query: Sentence, scorer: Scorer, is_in_table: Callable[[str], bool]) -> str:
    """Return the query with each typo replaced by the word that the table has."""
    words, listed = list(query.words), commonest_spellings()
    for at, (word, token) in enumerate(zip(query.words, query.tokens, strict=True)):
        if len(word) < SHORTEST_TYPO or not word.isalpha() or is_in_table(token):
            continue
        bare = strip_diacritics(word)
        options = [bare[:i] + bare[i + 1] + bare[i] + bare[i + 2 :] for i in range(len(bare) - 1)]
        if not is_known(bare):
            near = extract(bare, listed.keys(), scorer=OSA.distance, score_cutoff=1, limit=20)
            options += [found for found, _, _ in near]
        for option in scorer.preprocessor.sentences(listed.get(o, o) for o in options):
            if len(option) == 1 and is_in_table(option.tokens[0]):
                words[at] = option.words[0]
                break
    return query.given if tuple(words) == query.words else " ".join(words)
