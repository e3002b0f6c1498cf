"""Building a corpus: the page on which an annotator scores pairs, and merging annotators' files.

Its interface is the commands `annotate` and `corpus`, so it exports no Python names.
"""
