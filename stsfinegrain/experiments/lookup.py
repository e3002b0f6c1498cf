"""Finding the scorer that a user names."""

import warnings
from pathlib import Path

from stsfinegrain._typing import PathLike
from stsfinegrain.data.bundled_resources import SCORERS
from stsfinegrain.errors import InputError, StsWarning
from stsfinegrain.models.catalog import list_models, make_model
from stsfinegrain.scoring.scorer import Scorer


def find_scorer(name_or_path: str, **moved: PathLike | None) -> Scorer:
    """Open a model file or a bundled scorer, or fit another model to the sample corpus."""
    if name_or_path not in SCORERS and name_or_path not in list_models():
        if not Path(name_or_path).exists():
            raise InputError(
                f"{name_or_path}: no such file, and no model of that name. Give a file from "
                f"`stsfinegrain train`, or choose from: {', '.join(SCORERS)}."
            )
        return Scorer.load(name_or_path, **moved)
    if Path(name_or_path).is_file():
        message = (
            f"{name_or_path} is taken as a model's name. For the file, write ./{name_or_path}."
        )
        warnings.warn(message, StsWarning, stacklevel=2)
    advice = f"stsfinegrain train --model {name_or_path} --output FILE"
    if any(moved.values()):
        raise InputError(
            f"Your own vectors or frequencies need a model trained with them: {advice}"
        )
    if name_or_path in SCORERS:
        return Scorer.bundled(name_or_path)
    model = make_model(name_or_path)
    if model.model_tags.slow_to_fit:
        raise InputError(f"{name_or_path} must be fine-tuned first: {advice}")

    from stsfinegrain.experiments.training import train

    message = f"{name_or_path} is fitted to the small sample corpus. For better scores: {advice}"
    warnings.warn(message, StsWarning, stacklevel=2)
    return train(model, "sample", folds=0)
