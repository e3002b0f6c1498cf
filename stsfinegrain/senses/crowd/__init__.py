"""Sense clusters that workers sort by hand, a batch at a time."""
