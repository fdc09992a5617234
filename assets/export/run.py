"""Label texts: `python run.py [--precision P] TEXT ...`, or standard input's lines. Prints JSON lines."""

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
from reader.tokenizers import tokenizer_named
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


def lowest_confidence(rules: dict, precision: float) -> float:
    """From which the model's answers are right that often."""
    if not 0 < precision < 1:
        raise ValueError(f"A precision is a share between 0 and 1, such as 0.95, not {precision:g}.")
    for promised, confidence in rules["promises"]:
        if promised >= precision:
            return confidence
    most = max((promised for promised, _ in rules["promises"]), default=0)
    raise ValueError(f"This model can promise a precision of {int(100 * most)}% at most.")


def are_familiar(rules: dict, members: list[Features], read: Texts, outputs: dict) -> np.ndarray:
    total = np.zeros(len(read))
    for number, weight in rules["familiarity"]["weights"].items():
        member, name = members[int(number)], f"familiarity_{number}"
        total += weight * (
            outputs[name][:, 0] if name in outputs else member.familiarity(read, member.encode(read))
        )
    return total >= rules["familiarity"]["floor"]


def decide(row: np.ndarray, several: dict | None) -> tuple[list[int], float]:
    """The classes that apply, likeliest first, and the confidence in them."""
    if not several:
        return [row.argmax()], row.max()
    chosen = row >= several["thresholds"]
    chosen[row.argmax()] |= several["at_least_one"]
    ranking = np.argsort(-row, kind="stable")
    return ranking[chosen[ranking]].tolist(), np.where(chosen, row, 1 - row).prod()


def answer(row: np.ndarray, labels: list[str], several: dict | None, is_judged: bool, cut: float) -> dict:
    chosen, confidence = decide(row, several)
    is_answered = is_judged and confidence >= cut
    fields = {
        "label": labels[row.argmax()] if is_answered else None,
        "probabilities": dict(zip(labels, row.tolist(), strict=True)) if is_judged else {},
    }
    if several:
        fields["labels"] = [labels[number] for number in chosen] if is_answered else []
    return fields


def predict(texts: list[str], precision: float | None = ABOUT["precision"]) -> Iterator[dict]:
    """With `precision`, a text gets no label if the model is not sure enough, or finds it unfamiliar."""
    cuts = [0.0 if precision is None else lowest_confidence(rules, precision) for rules in ABOUT["rules"]]
    network, members = open_network(), list(starmap(open_features, enumerate(ABOUT["features"])))
    tokenizer = tokenizer_named(ABOUT["tokenizer"], ABOUT["aliases"])
    for start in range(0, len(texts), BATCH):
        batch = texts[start : start + BATCH]
        read = Texts(batch, tokenizer, ABOUT["max_tokens"])
        inputs = {"lengths": np.maximum(read.tokens.lengths, 1).astype(np.int32)}
        for number, member in enumerate(members):
            inputs |= {
                name.format(member=number): values for name, values in member.graph_inputs(read).items()
            }
        outputs = dict(zip(ABOUT["outputs"], network(inputs), strict=True))
        covered = coverage(batch, read.tokens, lambda word: any(member.knows(word) for member in members))
        by_text: list[dict] = [{} for _ in batch]
        for number, (task, labels) in enumerate(ABOUT["labels"].items()):
            rules, own_cuts = ABOUT["rules"][number], np.full(len(batch), cuts[number])
            if precision is not None and rules["familiarity"]:
                strict = max(cuts[number], np.nextafter(rules["familiarity"]["up_to"], np.inf))
                own_cuts[~are_familiar(rules, members, read, outputs)] = strict
            rows = outputs[f"probabilities_{number}"].astype(float)
            for answers, row, found, cut in zip(by_text, rows, covered, own_cuts, strict=True):
                answers[task] = answer(row, labels, rules["several"], found == "enough", cut)
        for text, answers in zip(batch, by_text, strict=True):
            first = next(iter(answers.values()))
            yield {"text": text} | first | ({"tasks": answers} if len(answers) > 1 else {})


def main(texts: list[str]) -> None:
    precision = ABOUT["precision"]
    if texts[:1] == ["--precision"]:  # any other argument is a text, whatever it starts with
        precision, texts = float("".join(texts[1:2])), texts[2:]
    lines = (line.decode("utf-8-sig").rstrip("\r\n") for line in sys.stdin.buffer)
    for prediction in predict(texts or list(lines), precision):
        print(json.dumps(prediction))


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except ValueError as error:
        sys.exit(f"error: {error}")
