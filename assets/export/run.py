"""Label texts: `python run.py TEXT ...`, or standard input's lines. Prints a line of JSON for each."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from functools import cache
from itertools import starmap
from pathlib import Path

import numpy as np
from reader.coverage import coverage
from reader.interface import Features, Texts
from reader.ngrams import NgramTable
from reader.subwords import Subwords
from reader.tokenizers import TOKENIZERS
from reader.vocabulary import Vocabulary

HERE = Path(__file__).parent
BATCH = 32
ABOUT = json.loads((HERE / "labels.json").read_bytes())


@cache
def open_tokenizer(key: str) -> object:
    from tokenizers import Tokenizer

    return Tokenizer.from_file(str(HERE / f"tokenizer_{key}.json"))


def open_features(number: int, kind: str) -> Features:
    if kind == "subwords":
        settings = json.loads((HERE / f"subwords_{number}.json").read_bytes())
        return Subwords(open_tokenizer(settings["key"]), **settings)
    words = json.loads((HERE / f"vocabulary_{number}.json").read_bytes())
    if kind == "ngrams":
        return NgramTable.from_arrays(words, np.load(HERE / f"ngrams_{number}.npz"))
    return Vocabulary(words)


def open_network() -> Callable[[dict], list[np.ndarray]]:
    if (HERE / "model.onnx").exists():
        import onnxruntime

        session = onnxruntime.InferenceSession(HERE / "model.onnx")
        return lambda inputs: session.run(None, inputs)
    os.environ.setdefault("GLOG_v", "3")  # errors only: it warns of each product with an open shape
    import mindspore

    network = mindspore.nn.GraphCell(mindspore.load(str(HERE / "model.mindir")))

    def run(inputs: dict) -> list[np.ndarray]:
        tensors = list(map(mindspore.Tensor, inputs.values()))
        if not network.get_inputs():  # compile once, for every batch size and length
            network.set_inputs(*(mindspore.Tensor(shape=[None] * t.ndim, dtype=t.dtype) for t in tensors))
        return [task.asnumpy() for task in network(*tensors)]

    return run


def predict(texts: list[str]) -> Iterator[dict]:
    network, members = open_network(), list(starmap(open_features, enumerate(ABOUT["features"])))
    for start in range(0, len(texts), BATCH):
        batch = texts[start : start + BATCH]
        read = Texts(batch, TOKENIZERS[ABOUT["tokenizer"]], ABOUT["max_tokens"])
        inputs = {"lengths": np.maximum(read.tokens.lengths, 1).astype(np.int32)}
        for number, member in enumerate(members):
            inputs |= {
                name.format(member=number): values for name, values in member.graph_inputs(read).items()
            }
        covered = coverage(batch, read.tokens, lambda word: any(member.knows(word) for member in members))
        for text, found, *rows in zip(batch, covered, *network(inputs), strict=True):
            answers = {
                task: {
                    "label": labels[row.argmax()],
                    "probabilities": dict(zip(labels, row.tolist(), strict=True)),
                }
                if found == "enough"
                else {"label": None, "probabilities": {}}
                for (task, labels), row in zip(ABOUT["labels"].items(), rows, strict=True)
            }
            yield (
                {"text": text} | next(iter(answers.values())) | ({"tasks": answers} if len(rows) > 1 else {})
            )


if __name__ == "__main__":
    lines = (line.decode("utf-8-sig").rstrip("\r\n") for line in sys.stdin.buffer)
    for answer in predict(sys.argv[1:] or list(lines)):
        print(json.dumps(answer))
