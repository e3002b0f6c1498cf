"""Bytes, lines and tables in and out, whatever they hold."""
