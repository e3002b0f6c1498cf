"""Evaluating and comparing models, and reporting the results."""
