"""Two keyword searches to set beside the scorers, as a plug-in. BM25 needs `pip install bm25s`.

Usage: stsfinegrain benchmark --plugin benchmarks/peers.py --model bm25 --model char-tfidf

Both weigh words by the table that they search, so they take part in the search tasks alone.
"""

from sklearn.feature_extraction.text import TfidfVectorizer

from stsfinegrain import ModelTags, SimilarityModel, register_model


@register_model("bm25")
class BM25(SimilarityModel):
    """BM25 with the defaults of bm25s, over the normalizer's tokens: by default Snowball stems."""

    model_tags = ModelTags(searches=True)

    def matrix(self, queries, rows):
        import bm25s

        index = bm25s.BM25()
        index.index([list(row.tokens) for row in rows], show_progress=False)
        return [index.get_scores_from_ids(index.get_tokens_ids(q.tokens)) for q in queries]


@register_model("char-tfidf")
class CharacterTfidf(SimilarityModel):
    """The cosine of TF-IDF over the character 3- to 5-grams of each word, in Latin script."""

    model_tags = ModelTags(searches=True)

    def matrix(self, queries, rows):
        vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5))
        table = vectorizer.fit_transform(" ".join(row.words) for row in rows)
        return (vectorizer.transform(" ".join(q.words) for q in queries) @ table.T).toarray()
