"""A whole model as one graph: its networks, their blend and its link to probabilities."""

from functools import partial

import numpy as np

from trainers.encoders.features import EncoderFeatures
from trainers.errors import UserError
from trainers.model.classifier import Classifier
from trainers.nets.fast.graph import Graph, Symbol
from trainers.nets.runtime import on_network_thread


@on_network_thread
def trace(classifier: Classifier, with_logits: bool = False) -> Graph:
    """The names of member `n`'s inputs end in `_n`. Task `n` gives `probabilities_n`, and `logits_n`.

    An encoder member `n` that tells unfamiliar texts gives `familiarity_n`, after those.
    """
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
        blended = task.blend.mix(logits, lengths.column())
        graph.outputs[f"probabilities_{number}"] = blended.apply(task.target.link)
        if with_logits:
            graph.outputs[f"logits_{number}"] = blended
    telling = {
        name for task in classifier.card.tasks if task.familiarity for name in task.familiarity.weights
    }
    for number, (name, features) in enumerate(classifier.features.items()):
        if name in telling and isinstance(features, EncoderFeatures) and features.centres is not None:
            # The frozen encoder's vectors, also where the member has tuned layers of its own.
            (vectors,) = EncoderFeatures.graph_arguments(features, partial(declare, number), lengths)
            graph.outputs[f"familiarity_{number}"] = _nearest_cosine(vectors, features.centres)
    return graph


def _nearest_cosine(vectors: Symbol, centres: np.ndarray) -> Symbol:
    """[B, 1], from vectors [B, D] and centres [K, D] of unit length."""
    nearest = vectors.apply("MatMul", centres.T).apply("ReduceMax", axis=1, width=1)
    return (nearest / (vectors * vectors).apply("ReduceSum", axis=1, width=1).apply("Sqrt")).apply(
        "Unsqueeze"
    )
