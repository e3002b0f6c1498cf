# moved
from stsfinegrain.experiments.corpus_statistics import (  # noqa: F401
    Agreement,
    SelfAgreement,
    measure_agreement,
    measure_self_agreement,
)
