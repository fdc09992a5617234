"""A folder that runs without TextLab: the network as ONNX or MindIR, its vocabulary and a script."""

import json
import shutil
from pathlib import Path

import numpy as np

from trainers.data import features
from trainers.exporting.model_card import describe
from trainers.exporting.privacy import shareable
from trainers.exporting.request import ExportOptions
from trainers.exporting.rules import check_precision, task_rules
from trainers.exporting.tracing import trace
from trainers.model.classifier import Classifier
from trainers.storage import ASSETS

# The script reads text with the very code that training did. These modules import only one another.
_READER = ("ragged", "tokenizers", "vocabulary", "batches", "ngrams", "coverage", "interface", "subwords")
_RUNTIMES = {"onnx": "onnxruntime\nnumpy", "mindir": "mindspore==2.10.0\nnumpy<2"}
_USAGE = """\
## Run it

```
pip install -r requirements.txt
python run.py "A text to label"
```

`model.{kind}` takes any batch size and length, padded on the right with 0, and gives probabilities.
`run.py` shows how text becomes its inputs. `labels.json` has each task's labels, in order, and its rules.
With `python run.py --precision 0.95 TEXT`, a text that the model cannot answer so well gets no label.

| Name | Type | Shape |
|---|---|---|
{signature}
"""


def write_portable(folder: Path, target: Path, kind: str, options: ExportOptions) -> None:
    with shareable(folder) as copy:
        classifier = Classifier.load(copy, options.progress)
    check_precision(classifier.card, options.precision)
    card, graph = classifier.card, trace(classifier)
    if kind == "onnx":
        from trainers.exporting.onnx_file import write_onnx as write
    else:
        from trainers.exporting.mindir_file import write_mindir as write
    write(graph, target / f"model.{kind}")

    for number, member in enumerate(classifier.features.values()):
        (target / f"vocabulary_{number}.json").write_text(json.dumps(member.words))
        if member.kind == "ngrams":
            np.savez_compressed(target / f"ngrams_{number}.npz", **member.arrays())
        for name, content in member.script_files().items():
            (target / name.format(member=number)).write_bytes(content)
    about = {
        "labels": {task.name: task.labels for task in card.tasks},
        "tokenizer": card.tokenizer,
        "aliases": card.aliases,
        "max_tokens": card.max_tokens,
        "networks": len(classifier.features),
        "features": [member.kind for member in classifier.features.values()],
        "outputs": list(graph.outputs),
        "rules": [
            task_rules(card, task) | {"promises": [[cut.precision, cut.confidence] for cut in task.promises]}
            for task in card.tasks
        ],
        "precision": options.precision,
    }
    (target / "labels.json").write_text(json.dumps(about, ensure_ascii=False, indent=1), "utf-8")

    shutil.copy(ASSETS / "export" / "run.py", target)
    (target / "reader").mkdir()
    (target / "reader" / "__init__.py").touch()
    for module in _READER:
        source = Path(features.__file__).with_name(f"{module}.py").read_text("utf-8")
        (target / "reader" / f"{module}.py").write_text(
            source.replace("trainers.data.features.", "reader."), "utf-8"
        )
    (target / "requirements.txt").write_text(f"{_RUNTIMES[kind]}\nanyascii\nregex\nscipy\ntokenizers\n")

    rows = [(name, dtype.__name__, axes) for name, (dtype, axes) in graph.inputs.items()]
    rows += [(name, "float32", ["batch", str(value.width)]) for name, value in graph.outputs.items()]
    signature = "\n".join(f"| `{name}` | {dtype} | {' × '.join(axes)} |" for name, dtype, axes in rows)
    (target / "README.md").write_text(
        describe(card, options.title, _USAGE.format(kind=kind, signature=signature)), "utf-8"
    )
