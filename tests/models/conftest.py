import shutil

import pytest


@pytest.fixture(scope="session")
def tiny_entailment(tiny_encoder, tmp_path_factory):
    """The tiny encoder under an untrained classifier, whose labels are not in the usual order."""
    import torch
    from transformers import BertForSequenceClassification

    folder = shutil.copytree(tiny_encoder, tmp_path_factory.mktemp("nli"), dirs_exist_ok=True)
    torch.manual_seed(0)
    labels = dict(enumerate(["CONTRADICTION", "ENTAILMENT", "NEUTRAL"]))
    network = BertForSequenceClassification.from_pretrained(folder, id2label=labels)
    for weight in network.parameters():  # at their usual size, every text gets the same output
        if weight.dim() > 1:
            weight.data.normal_(std=0.5)
    network.save_pretrained(folder)
    return str(folder)


@pytest.fixture
def quick_model(quick_model, request):
    def build(name, **params):
        if name == "frozen-ensemble":
            params.setdefault("encoders", request.getfixturevalue("tiny_encoder"))
            params.setdefault("entailment", request.getfixturevalue("tiny_entailment"))
        return quick_model(name, **params)

    return build
