"""What every architecture has in common."""

from functools import cached_property

import numpy as np
from mindspore import Parameter, nn

from trainers.data.cache import Arrays
from trainers.data.features.vocabulary import FIRST_WORD
from trainers.errors import UserError
from trainers.nets.fast.graph import Symbol
from trainers.nets.layers import Dropout, Embedding, PerTask
from trainers.nets.options import Options, Sizes


class Network(nn.Cell):
    """`network(ids [B, T], lengths [B], task)` gives logits [B, C]. One task is multi-task with one head."""

    batch_tokens = 16_384  # in a batch that is only read, not trained on
    shares_work = False  # whether half a batch takes half the time, so that a second core can help
    fixed_shapes = True  # whether MindSpore would keep memory for each batch size
    token_cost = 1  # the time that a token takes, where a BiLSTM's is 1
    options: Options  # what it was built from
    sizes: Sizes

    def answer(self, inputs: tuple[np.ndarray, ...], task: int) -> np.ndarray:
        """Logits with dropout off."""
        if self.training:
            self.set_train(False)
        return self(*inputs, task).asnumpy().copy()

    def traced(self, inputs: tuple[Symbol | None, ...], task: int) -> Symbol:
        """The logits as a symbol, for an export."""
        self.set_train(False)
        try:
            return self(*inputs, task)
        except (AttributeError, TypeError, ValueError, RuntimeError) as error:  # a symbol met a kernel
            raise UserError(
                f"A {type(self).__name__} network has a layer that ONNX and MindIR files cannot hold. "
                "Export the model as a zip or a Space."
            ) from error

    def weights(self) -> Arrays:
        return {name: parameter.asnumpy().copy() for name, parameter in self.parameters_and_names()}

    def load(self, weights: Arrays) -> None:
        for name, parameter in self.parameters_and_names():
            if weights[name].shape != parameter.shape:
                raise ValueError(f"{name} has shape {weights[name].shape}, not {parameter.shape}")
            parameter.asnumpy()[...] = weights[name]  # on a CPU, this is the parameter's own memory

    def trainable(self, task: int) -> dict[str, Parameter]:
        """What a step on `task` may move: the shared weights and its own."""
        cells = [cell for per_task in self._all(PerTask) for n, cell in enumerate(per_task) if n != task]
        others = {id(parameter) for cell in cells for parameter in cell.get_parameters()}
        return {
            name: parameter
            for name, parameter in self.parameters_and_names()
            if parameter.requires_grad and id(parameter) not in others
        }

    def start_from_vectors(self, rows: np.ndarray, vectors: np.ndarray) -> None:
        for embedding in self.embeddings:
            embedding.table.asnumpy()[rows] = vectors

    def word_plane(self) -> list[tuple[float, float]] | None:
        """The word vectors, if they can be drawn on a plane as they are."""
        for embedding in self.embeddings:
            if embedding.table.shape[1] == 2 and embedding.table.shape[0] <= 100:
                return embedding.table.asnumpy()[FIRST_WORD:].astype(float).round(3).tolist()
        return None

    @cached_property
    def embeddings(self) -> list[Embedding]:
        return self._all(Embedding)

    def draw_noise_from(self, rng: np.random.Generator) -> None:
        for dropout in self._dropouts:
            dropout.rng = rng

    @cached_property
    def _dropouts(self) -> list[nn.Cell]:
        return [dropout for dropout in self._all(Dropout) if dropout.rate]

    def _all(self, kind: type) -> list[nn.Cell]:
        return [cell for _, cell in self.cells_and_names() if isinstance(cell, kind)]
