# moved
from stsfinegrain.models.general.networks import FIRST  # noqa: F401, I001
from stsfinegrain.models.general.networks import LAST  # noqa: F401
from stsfinegrain.models.general.networks import MAX_PIECES as MOST_PIECES  # noqa: F401
from stsfinegrain.models.general.networks import UNKNOWN  # noqa: F401
from stsfinegrain.models.general.networks import WIDTH  # noqa: F401
from stsfinegrain.models.general.networks import OnnxEncoder  # noqa: F401
