# moved
from stsfinegrain.experiments.runner import Checkpoints  # noqa: F401
