"""Model III's gates, as it reads one text."""

import numpy as np

from trainers.model.classifier import Classifier
from trainers.nets.runtime import on_network_thread


@on_network_thread
def gate_openings(classifier: Classifier, text: str) -> tuple[list[str], dict[str, np.ndarray]]:
    """The words as typed and, for each task, how far Model III's shared gate opens at each.

    There are no words where the model gives no answer, and no tasks for a model without such a gate.
    """
    if not (tokens := classifier.read(text)):
        return [], {}
    read = classifier.texts([text])
    openings = {}
    for task in classifier.card.tasks:
        for name, head in task.heads.items():
            if hasattr(network := classifier.networks[name], "gate_openings"):
                inputs = classifier.features[name].encode(read).padded(np.array([0]))
                openings[task.name] = network.gate_openings(*inputs, head).asnumpy()[: len(tokens)].mean(1)
    return [text[token.start : token.end] for token in tokens], openings
