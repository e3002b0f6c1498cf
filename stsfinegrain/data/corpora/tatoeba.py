# moved
from stsfinegrain.data.tasks import tatoeba_sentences as _grouped  # noqa: F401
