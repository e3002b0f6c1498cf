"""Pairs of texts with their gold: the published corpora, and the layouts of pair files."""
