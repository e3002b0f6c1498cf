"""What is read: corpora and tasks, tables of pairs or texts, vectors, frequencies, bundled files.

Whatever knows a corpus, a layout or a column's Serbian name belongs here. Formats belong in `io`.
"""

from typing import TYPE_CHECKING

from stsfinegrain.plugins import lazy_exports

if TYPE_CHECKING:
    from stsfinegrain.data.corpus import Corpus, load_corpus
    from stsfinegrain.data.frequencies import Frequencies
    from stsfinegrain.data.tasks import CORPORA
    from stsfinegrain.data.vectors import Vectors

__all__ = ["CORPORA", "Corpus", "Frequencies", "Vectors", "load_corpus"]
__getattr__, __dir__ = lazy_exports(__name__)
