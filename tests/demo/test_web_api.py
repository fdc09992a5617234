import random
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from gradio_client import Client
from gradio_client.exceptions import AppError

import trainers
from demo.hosting.visitors import strangers_can_come
from tests.demo.conftest import ROOT
from tests.demo.raw_http import top_label


@pytest.fixture(scope="module")
def client(app):
    return Client(app.url, verbose=False, analytics_enabled=False)


def test_each_endpoint_gives_a_label_value(client):
    assert set(client.view_api(return_format="dict")["named_endpoints"]) == {
        "/sentiment",
        "/sentiment-wide",
        "/sentiment-multilingual",
        "/surname",
        "/surname-world",
        "/textcnn",
        "/multitask",
        "/explain",
        "/predict",
        "/batch",
    }
    for name, text in [("sentiment", "A lovely film"), ("surname", "Nakamura"), ("textcnn", "i love you")]:
        value, (expected,) = client.predict(text, api_name=f"/{name}"), trainers.load(name).predict(text)
        assert value["label"] == value["confidences"][0]["label"] == expected.label
        assert {entry["label"]: entry["confidence"] for entry in value["confidences"]} == pytest.approx(
            expected.probabilities
        )
    assert client.predict("A lovely film", api_name="/multitask")["SST-2"]["label"] == "Positive"


def test_a_batch_answers_in_order_as_single_calls_do(client):
    names = ["Nakamura", "", "Kowalski"]
    singles = [client.predict(name, "surname", api_name="/predict")["label"] for name in names]
    assert [value["label"] for value in client.predict(names, "surname", api_name="/batch")] == singles
    assert singles == ["Japanese", None, "Polish"] and client.predict([], api_name="/batch") == []


def test_a_precision_leaves_doubtful_texts_without_a_label(client):
    clear, vague = client.predict(["A lovely film", "The door is blue"], precision=0.97, api_name="/batch")
    assert (clear["label"], vague["label"]) == ("Positive", None) and "97% precision" in vague["note"]
    for wrong in (95, "high"):
        with pytest.raises(AppError, match=r"such as 0\.95"):
            client.predict("Fine", precision=wrong, api_name="/predict")


def test_the_manuals_examples_run(app):
    manual = (ROOT / "docs" / "api.md").read_text().replace("http://127.0.0.1:7860/", app.url)
    for language, command in (("python", [sys.executable, "-c"]), ("sh", ["sh", "-c"])):
        (example,) = [
            code for code in re.findall(f"```{language}\n(.*?)```", manual, re.DOTALL) if app.url in code
        ]
        printed = subprocess.run([*command, example], capture_output=True, text=True, check=True).stdout
        assert top_label(printed) == "Positive"


def test_explain(client):
    value = client.predict("A dreadful film", "sentiment", api_name="/explain")
    assert value["label"] == "Negative"
    assert max(value["explanation"], key=lambda token: token["weight"])["text"] == "dreadful"


def test_no_label_and_refusal(client):
    assert client.predict(" ", api_name="/sentiment") == {
        "label": None,
        "confidences": [],
        "note": "Type some words.",
    }
    with pytest.raises(AppError, match="the limit is 100,000"):
        client.predict("a" * 100_001, api_name="/sentiment")


def test_sixteen_clients_get_exactly_what_one_gets(app, client):
    rng = random.Random(0)
    words = "good bad film not plot dull great the a but acting was".split()
    texts = [" ".join(rng.choices(words, k=rng.choice([1, 5, 33, 120, 400]))) for _ in range(20)]
    expected = {text: client.predict(text, api_name="/sentiment") for text in texts}

    def one_client(seed):
        own = Client(app.url, verbose=False, analytics_enabled=False)
        return [
            (text, own.predict(text, api_name="/sentiment")) for text in random.Random(seed).sample(texts, 10)
        ]

    with ThreadPoolExecutor(16) as threads:
        answers = [pair for pairs in threads.map(one_client, range(16)) for pair in pairs]
    assert len(answers) == 160 and all(value == expected[text] for text, value in answers)


def test_public_mode_is_on_wherever_strangers_can_come(monkeypatch):
    monkeypatch.delenv("SPACE_ID", raising=False)
    assert not any(strangers_can_come(host, False) for host in (None, "localhost", "127.0.0.1", "[::1]"))
    assert strangers_can_come("0.0.0.0", False) and strangers_can_come(None, True)
    monkeypatch.setenv("SPACE_ID", "someone/textlab")
    assert strangers_can_come(None, False)
