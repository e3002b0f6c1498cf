"""Trained scorers for use on one's own text."""
