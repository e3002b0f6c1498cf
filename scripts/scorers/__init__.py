"""The steps of `build_general.py`."""
