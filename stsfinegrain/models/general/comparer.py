# moved
from stsfinegrain.models.general.networks import CONFLICTS  # noqa: F401, I001
from stsfinegrain.models.general.networks import INPUTS  # noqa: F401
from stsfinegrain.models.general.networks import Comparer  # noqa: F401
from stsfinegrain.models.general.networks import Comparison  # noqa: F401
