# moved
from stsfinegrain.experiments.evaluation import run_experiment  # noqa: F401
