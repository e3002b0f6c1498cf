"""What a model declares about itself, for the code that runs it."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class ModelTags:
    """Set as a model's `model_tags`.

    `parallel` is how its folds run side by side. `threads` suits code that releases the GIL and
    shares no state. `itself` is for a model that uses every core, whose folds then run in turn.
    `on_gold_scale` says that it predicts on the corpus's scale, so `train` does not calibrate it.
    `slow_to_fit` says that fitting takes minutes or more, so that it is never started unasked.
    """

    parallel: Literal["processes", "threads", "itself"] = "processes"
    on_gold_scale: bool = False
    slow_to_fit: bool = False
