# moved
from stsfinegrain.models.base import Clash  # noqa: F401
from stsfinegrain.models.general.features import run_checks  # noqa: F401
