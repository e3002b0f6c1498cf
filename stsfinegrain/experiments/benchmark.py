# moved
from stsfinegrain.experiments.evaluation import run_benchmark  # noqa: F401
