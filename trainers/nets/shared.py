"""Liu, Qiu and Huang (2016), Model III: an LSTM for each task, all reading one shared BiLSTM.

candidate = tanh(W x + g ⊙ U h + gs ⊙ Us hs), with g = σ(Wg x + Ug h) and gs = σ(Wg x + Ugs hs),
where h is the task's previous state and hs the shared layer's output at this word.
"""

import numpy as np
from mindspore import Tensor

from trainers.nets.layers import Embedding, Heads, Linear, PerTask, parameter, uniform
from trainers.nets.lstm import Bidirectional
from trainers.nets.network import Network
from trainers.nets.operations import matmul
from trainers.nets.options import SharedOptions, Sizes
from trainers.nets.peephole import PeepholeWeights, SteppedNetwork, advance, sigmoid, tanh
from trainers.nets.scan import Tensors, scan
from trainers.nets.steps import at, end_to_end, pool


def gated_step(drives: Tensors, state: Tensors, weights: Tensors) -> Tensors:
    h, c = state
    own = sigmoid(drives[4] + matmul(h, weights[7])) * matmul(h, weights[3])
    return advance(drives, tanh(drives[3] + own), h, c, weights)


class TaskLSTM(PeepholeWeights):
    def __init__(self, inputs: int, hidden: int, rng: np.random.Generator) -> None:
        super().__init__(inputs, hidden, rng)
        self.gate_from_input = Linear(inputs, hidden, rng)  # Wg
        self.gate_from_state = parameter(uniform(rng, hidden, hidden, hidden))  # Ug
        self.gate_from_shared = parameter(uniform(rng, hidden, 2 * hidden, hidden))  # Ugs
        self.from_shared = parameter(uniform(rng, hidden, 2 * hidden, hidden))  # Us

    def shared_gate(self, gate_drive: Tensor, shared: Tensor) -> Tensor:
        return sigmoid(gate_drive + matmul(shared, self.gate_from_shared))

    def construct(self, words: Tensor, shared: Tensor, batch: int) -> Tensor:
        drives, gate_drive = self.drives(words), self.gate_from_input(words)
        # The shared term never looks at the task's state, so it stays out of the loop.
        borrowed = self.shared_gate(gate_drive, shared) * matmul(shared, self.from_shared)
        inputs = (*drives[:3], drives[3] + borrowed, gate_drive)
        return scan(gated_step, inputs, (*self.recurrent(batch), self.gate_from_state), batch, self.training)


class SharedLayer(SteppedNetwork):
    def __init__(self, options: SharedOptions, sizes: Sizes, rng: np.random.Generator) -> None:
        super().__init__()
        size, hidden = options.embedding_size, options.hidden_size
        self.pooling = options.pooling
        self.embedding = Embedding(sizes.inputs, options, rng)
        self.shared = Bidirectional(size, hidden, rng)
        self.lstms = PerTask([TaskLSTM(size, hidden, rng) for _ in sizes.classes])
        self.heads = Heads(hidden, sizes.classes, options.dropout, rng)

    def construct(self, ids: np.ndarray, lengths: np.ndarray, task: int) -> Tensor:
        words = self.embedding(ids)  # [T * B, D]
        states = self.lstms[task](words, self.shared.aligned(words, lengths), len(ids))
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
