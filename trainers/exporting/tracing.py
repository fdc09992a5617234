"""A whole model as one graph: its networks, their blend and its link to probabilities."""

from functools import partial

import numpy as np

from trainers.errors import UserError
from trainers.model.classifier import Classifier
from trainers.nets.fast.graph import Graph, Symbol
from trainers.nets.runtime import on_network_thread


@on_network_thread
def trace(classifier: Classifier) -> Graph:
    """The names of member `n`'s inputs end in `_n`. Task `n` gives `probabilities_n`."""
    graph = Graph()
    lengths = graph.input("lengths", np.int32, "batch")

    def declare(member: int, name: str, kind: type, *axes: str) -> Symbol:
        return graph.input(name.format(member=member), kind, *(axis.format(member=member) for axis in axes))

    inputs = {}
    for number, (name, features) in enumerate(classifier.features.items()):
        if not features.kind:
            raise UserError(f"No exported script can read text as {name} does. Export a zip or a Space.")
        inputs[name] = features.graph_arguments(partial(declare, number), lengths)
    for number, task in enumerate(classifier.card.tasks):
        logits = {
            name: classifier.networks[name].traced(inputs[name], head) for name, head in task.heads.items()
        }
        graph.outputs[f"probabilities_{number}"] = task.blend.mix(logits, lengths.column()).apply(
            task.target.link
        )
    return graph
