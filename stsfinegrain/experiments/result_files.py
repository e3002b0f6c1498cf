# moved
from stsfinegrain.experiments.results import save_results  # noqa: F401
