"""The tables of the paper, and the figures that it published."""
