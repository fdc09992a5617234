"""A whole model as one graph: its networks, their blend and the softmax."""

import sys
from contextlib import ExitStack
from unittest.mock import patch

import numpy as np

from trainers.data.features.ngrams import NgramTable
from trainers.exporting import stand_ins
from trainers.exporting.graph import Graph
from trainers.model.classifier import Classifier
from trainers.nets.runtime import on_network_thread


@on_network_thread  # so no prediction can meet a stand-in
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
        classifier.networks[name].set_train(False)
    with ExitStack() as replaced:
        for layer, stand_in in stand_ins.LAYERS.items():
            replaced.enter_context(patch(f"{layer}.construct", stand_in))
        for module in [module for name, module in sys.modules.items() if name.startswith("trainers.nets.")]:
            for function in stand_ins.FUNCTIONS:
                if hasattr(module, function.__name__):
                    replaced.enter_context(patch.object(module, function.__name__, function))
        for number, task in enumerate(classifier.card.tasks):
            logits = {
                name: classifier.networks[name](*inputs[name], head) for name, head in task.heads.items()
            }
            mixed = task.blend.mix(logits, stand_ins.column(lengths))
            graph.outputs[f"probabilities_{number}"] = mixed.apply("Softmax")
    return graph
