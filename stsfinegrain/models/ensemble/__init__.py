"""The ensemble: hand-made features of a pair, and regressors over them."""
