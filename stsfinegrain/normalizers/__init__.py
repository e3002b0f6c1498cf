"""From text to tokens: folding, tokenizers, stemmers, lemmatizers and taggers."""
