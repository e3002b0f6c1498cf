# moved
from stsfinegrain.models.general.networks import (
    PREPROCESSOR,  # noqa: F401
    match_keys,  # noqa: F401
)
