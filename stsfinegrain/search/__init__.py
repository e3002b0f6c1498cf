"""Finding near texts: an index of a table, which search and dedupe both ask."""
