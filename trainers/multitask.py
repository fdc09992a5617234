"""Several tasks at once, in the three sharing schemes of Liu, Qiu and Huang (2016, arXiv 1605.05101)."""

from trainers.nets.options import (
    CoupledOptions,
    PeepholeOptions,
    SharedOptions,
    SingleOptions,
    UniformOptions,
)
from trainers.plans.sharing import SINGLE, MultitaskRecipe
from trainers.training.options import Training
from trainers.training.recipe import Recipe, Trainer

# Accuracy in percent on SST-1, SST-2, SUBJ and IMDB, from the paper's tables 2 to 4.
PAPER = {
    SINGLE: (45.9, 85.8, 91.6, 88.5),
    "I, joint": (46.5, 86.7, 92.0, 89.9),
    "I, fine-tuned": (48.5, 87.1, 93.4, 90.8),
    "II, joint": (48.9, 87.4, 92.7, 89.8),
    "III, joint": (47.1, 87.0, 92.5, 90.7),
    "III, language model, joint": (47.9, 86.8, 93.6, 91.0),
    "III, language model, fine-tuned": (49.6, 87.9, 94.1, 91.3),
}


def _recipe(
    name: str, summary: str, seconds: float, scheme: type[PeepholeOptions], **fields: object
) -> Recipe:
    network = scheme(
        vectors="learned", hidden_size=64, embedding_dropout=0.15, dropout=0.2, vocabulary_size=25_000
    )
    training = Training(
        epochs=2,
        learning_rate=0.005,
        vector_rate=0.5,
        word_dropout=0.05,
        schedule="linear",
        batch_size=256,
        batch_tokens=1 << 15,
        crop_tokens=240,
        clip_norm=5,
    )
    members = {"lstm": {"network": network, "training": training}}
    return MultitaskRecipe.model_validate(
        dict(name=name, summary=summary, seconds=seconds, members=members, **fields)
    )


_RECIPES = (
    _recipe(
        "multitask",
        "Model III, pre-trained as a language model and fine-tuned for each task.",
        1200,
        SharedOptions,
        language_model_epochs=1,
        fine_tune_vectors=False,
        fine_tune_epochs=1,
    ),
    _recipe(
        "multitask-taught",
        "The shipped model: Model III, taught on more text, then fine-tuned for each task.",
        1500,
        SharedOptions,
        taught_sentences=70_000,
        fine_tune_epochs=1,
        fine_tune_vectors=False,
    ),
    _recipe("multitask-single", "The baseline: one LSTM for each task, nothing shared.", 300, SingleOptions),
    _recipe(
        "multitask-uniform",
        "Model I: one LSTM for all tasks, then fine-tuning.",
        650,
        UniformOptions,
        fine_tune_epochs=1,
    ),
    _recipe(
        "multitask-coupled",
        "Model II: two tasks, an LSTM each, with gates between them.",
        200,
        CoupledOptions,
        tasks=("sst1", "sst2"),
    ),
    _recipe(
        "multitask-shared", "Model III: an LSTM for each task over one shared BiLSTM.", 650, SharedOptions
    ),
)
TRAINER = Trainer("multitask", _RECIPES, {"multitask": "Shipped model"})
