"""Label texts: `python run.py TEXT ...`, or standard input's lines. Prints a line of JSON for each."""

import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from reader.coverage import coverage
from reader.ngrams import NgramTable
from reader.tokenizers import TOKENIZERS
from reader.vocabulary import Vocabulary

HERE = Path(__file__).parent
BATCH = 32
ABOUT = json.loads((HERE / "labels.json").read_bytes())


def open_encoder(number: int) -> Vocabulary | NgramTable:
    words, table = (
        json.loads((HERE / f"vocabulary_{number}.json").read_bytes()),
        HERE / f"ngrams_{number}.npz",
    )
    return NgramTable.from_arrays(words, np.load(table)) if table.exists() else Vocabulary(words)


def open_network() -> Callable[[dict], list[np.ndarray]]:
    if (HERE / "model.onnx").exists():
        import onnxruntime

        session = onnxruntime.InferenceSession(HERE / "model.onnx")
        return lambda inputs: session.run(None, inputs)
    import mindspore

    network = mindspore.nn.GraphCell(mindspore.load(str(HERE / "model.mindir")))

    def run(inputs: dict) -> list[np.ndarray]:
        tensors = list(map(mindspore.Tensor, inputs.values()))
        if not network.get_inputs():  # compile once, for every batch size and length
            network.set_inputs(*(mindspore.Tensor(shape=[None] * t.ndim, dtype=t.dtype) for t in tensors))
        return [task.asnumpy() for task in network(*tensors)]

    return run


def padded(values: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    rows = np.zeros((len(lengths), max(lengths.max(), 1)), values.dtype)
    rows[np.arange(rows.shape[1]) < lengths[:, None]] = values
    return rows


def predict(texts: list[str]) -> Iterator[dict]:
    network, encoders = open_network(), list(map(open_encoder, range(ABOUT["networks"])))
    for start in range(0, len(texts), BATCH):
        batch = texts[start : start + BATCH]
        read = TOKENIZERS[ABOUT["tokenizer"]].tokenize(batch).first(ABOUT["max_tokens"])
        inputs = {"lengths": np.maximum(read.lengths, 1).astype(np.int32)}
        for number, encoder in enumerate(encoders):
            encoded = encoder.encode(read)
            inputs[f"ids_{number}"] = padded(encoded.ids, encoded.lengths)
            if isinstance(encoder, NgramTable):
                inputs[f"weights_{number}"] = padded(encoded.weights, encoded.lengths)
        covered = coverage(batch, read, lambda word: any(encoder.knows(word) for encoder in encoders))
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
