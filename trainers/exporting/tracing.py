"""A whole model as one graph: its networks, their blend and the softmax."""

import numpy as np

from trainers.data.features.ngrams import NgramTable
from trainers.model.classifier import Classifier
from trainers.nets.fast.graph import Graph
from trainers.nets.runtime import on_network_thread


@on_network_thread
def trace(classifier: Classifier) -> Graph:
    """Member `n` reads `ids_n`, and `weights_n` if it counts n-grams. Task `n` gives `probabilities_n`."""
    graph = Graph()
    lengths = graph.input("lengths", np.int32, "batch")
    inputs: dict[str, tuple] = {}
    for number, (name, encoder) in enumerate(classifier.encoders.items()):
        is_bag = isinstance(encoder, NgramTable)
        axes = "batch", f"ngrams_{number}" if is_bag else "length"
        ids = graph.input(f"ids_{number}", np.int32, *axes)
        inputs[name] = (
            (ids, graph.input(f"weights_{number}", np.float32, *axes), None) if is_bag else (ids, lengths)
        )
    for number, task in enumerate(classifier.card.tasks):
        logits = {
            name: classifier.networks[name].traced(inputs[name], head) for name, head in task.heads.items()
        }
        graph.outputs[f"probabilities_{number}"] = task.blend.mix(logits, lengths.column()).apply("Softmax")
    return graph
