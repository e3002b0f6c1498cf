"""Finding near texts in a table: search and dedupe, on one index, and their thresholds."""
