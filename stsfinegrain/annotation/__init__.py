"""Building a corpus: the annotation page, and joining the annotators' files."""
