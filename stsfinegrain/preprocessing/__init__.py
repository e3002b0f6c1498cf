"""Texts in, immutable pairs out."""
