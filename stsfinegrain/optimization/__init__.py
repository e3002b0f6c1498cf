"""Splitters and the weight search. They work on arrays and know no model."""
