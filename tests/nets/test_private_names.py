"""The private names of MindSpore that the networks use. A failure here says which one an upgrade broke."""

import subprocess
import sys

import mindspore as ms
import numpy as np
from mindspore import Tensor

from trainers.nets.runtime import on_network_thread

WITHOUT_THE_NAMES_THAT_BUY_SPEED = """
import mindspore, numpy
from trainers.nets.options import BiLSTMOptions, Sizes

del mindspore._c_expression.RuntimeConf.set_op_threads_num, mindspore.ops.operations._grad_ops.LSTMGrad
del mindspore.graph.api._PyNativeExecutor.requires_grad
network = BiLSTMOptions().build(Sizes(9, (2,)), numpy.random.default_rng(0))
print(network.answer((numpy.array([[2, 3]]), numpy.array([2])), 0).shape)
"""


@on_network_thread
def test_a_backward_pass_can_be_written_out():
    assert hasattr(ms, "_Function"), "fast/backward.py needs a new base class; no network runs without it"
    from trainers.nets.fast.backward import with_backward

    layer = with_backward(lambda values, factor: (values + 1, lambda by_result: [by_result * factor]))
    assert ms.grad(lambda values: layer(values, np.float32(7)))(Tensor([1.0])).asnumpy() == [7]


@on_network_thread
def test_reading_goes_round_the_record_for_gradients():
    from trainers.nets.fast.backward import _is_recording

    assert not _is_recording(), (
        "fast/backward.py cannot tell reading from training: a server's memory will grow"
    )


@on_network_thread
def test_the_lstm_has_its_gradient_kernel():
    from trainers.nets.fast.lstm import _gradient_kernel

    assert _gradient_kernel(3, 4).name == "LSTMGrad", "fast/lstm.py cannot train without it"


def test_kernel_threads_are_turned_off():
    is_set = ms._c_expression.RuntimeConf.get_instance().is_op_threads_num_configured()
    assert is_set, "runtime.start no longer stops MindSpore's spinning threads: training will be slow"


def test_models_answer_without_the_names_that_only_buy_speed():
    command = [sys.executable, "-c", WITHOUT_THE_NAMES_THAT_BUY_SPEED]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert ran.stdout == "(1, 2)\n", ran.stderr
