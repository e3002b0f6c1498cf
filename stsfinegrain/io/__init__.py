"""Bytes to a table and back, atomic files and downloads. It knows no Serbian and no corpus."""
