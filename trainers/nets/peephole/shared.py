"""Model III: an LSTM for each task, all reading one shared BiLSTM.

candidate = tanh(W x + g ⊙ U h + gs ⊙ Us hs), with g = σ(Wg x + Ug h) and gs = σ(Wg x + Ugs hs),
where h is the task's previous state and hs the shared layer's output at this word.
"""

import numpy as np
from mindspore import Tensor

from trainers.nets.fast.operations import end_to_end, matmul, sigmoid, tanh
from trainers.nets.fast.scan import Cell, scan
from trainers.nets.fast.steps import at, pool
from trainers.nets.layers import Bidirectional, Embedding, Heads, Linear, PerTask, parameter, uniform
from trainers.nets.network import Network
from trainers.nets.options import SharedOptions, Sizes
from trainers.nets.peephole.cell import GatedLSTM, PeepholeNetwork, advance


def gated_step(cell: Cell) -> tuple[Tensor, ...]:
    g = sigmoid(cell.Wx_g + matmul(cell.h, cell.U_g))
    return advance(cell, tanh(cell.Wx_c + g * matmul(cell.h, cell.U_c)))


class TaskLSTM(GatedLSTM):
    def __init__(self, inputs: int, hidden: int, rng: np.random.Generator) -> None:
        super().__init__(inputs, hidden, rng)
        self.gate_from_shared = parameter(uniform(rng, hidden, 2 * hidden, hidden))  # Ugs
        self.from_shared = parameter(uniform(rng, hidden, 2 * hidden, hidden))  # Us

    def shared_gate(self, gate_drive: Tensor, shared: Tensor) -> Tensor:
        return sigmoid(gate_drive + matmul(shared, self.gate_from_shared))

    def construct(self, words: Tensor, shared: Tensor, lengths: np.ndarray) -> Tensor:
        cell = self.reading(words)
        borrowed = self.shared_gate(cell["Wx_g"], shared) * matmul(shared, self.from_shared)  # gs ⊙ Us hs
        return scan(gated_step, [cell | {"Wx_c": cell["Wx_c"] + borrowed}], lengths, self.training)


class SharedLayer(PeepholeNetwork):
    def __init__(self, options: SharedOptions, sizes: Sizes, rng: np.random.Generator) -> None:
        super().__init__(options, sizes, rng)
        size, hidden = options.embedding_size, options.hidden_size
        self.shared = Bidirectional(size, hidden, rng)
        self.lstms = PerTask([TaskLSTM(size, hidden, rng) for _ in sizes.classes])
        self.heads = Heads(hidden, sizes.classes, options.dropout, rng)

    def construct(self, ids: np.ndarray, lengths: np.ndarray, task: int) -> Tensor:
        words = self.embedding(ids)  # [T * B, D]
        states = self.lstms[task](words, self.shared.aligned(words, lengths), lengths)
        return self.heads(pool(states, lengths, self.pooling), task)

    def gate_openings(self, ids: np.ndarray, lengths: np.ndarray, task: int) -> Tensor:
        """The gate from the shared layer into `task` at each word, [T * B, H]."""
        words, lstm = self.embedding(ids), self.lstms[task]
        return lstm.shared_gate(lstm.gate_from_input(words), self.shared.aligned(words, lengths))


class SharedLanguageModel(Network):
    """Model III's embedding and shared layer, guessing next words.

    Each direction guesses from its own state alone: together they would have seen the answer.
    """

    def __init__(self, options: SharedOptions, sizes: Sizes, rng: np.random.Generator) -> None:
        super().__init__()
        self.embedding = Embedding(sizes.inputs, options, rng)
        self.shared = Bidirectional(options.embedding_size, options.hidden_size, rng)
        self.next_word = Linear(options.hidden_size, sizes.classes[0], rng)
        self.previous_word = Linear(options.hidden_size, sizes.classes[0], rng)

    def construct(self, ids: np.ndarray, lengths: np.ndarray, steps: np.ndarray, task: int) -> Tensor:
        """Guesses after `steps` [K, B] words in each direction, [2 * K * B, words]."""
        rightward, leftward = self.shared(self.embedding(ids), lengths)
        return end_to_end(
            [self.next_word(at(rightward, steps, lengths)), self.previous_word(at(leftward, steps, lengths))]
        )
