"""The similarity models, one file a family."""
