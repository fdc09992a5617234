"""A plain file server, awkward texts, and a site's answers to them. The benchmarks use these too."""

import json
import random
import unicodedata
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

AWKWARD = [
    *"didn’t DON'T it's I'LL we`ve n't 'S it's_ rock'n'roll “quoted” <br/> <BR> a<br>b e-mail 3.14".split(),
    *"café cafe\u0301 Straße İstanbul ǅ ﬁne ｆｕｌｌ ½ x² naïve Åsa O’Sullivan Müller-Loß ẞ ſ".split(),
    *"🙂 👍🏽 👨‍👩‍👧 ❤️ 🇫🇷🇩🇪🇯 1️⃣ 🩷 ©️ :) :-( ;)) (: -_- :/x :)a ... !!! — $5 #tag".split(),
    *"这部电影很好看 不好，太差了。 𠮷野家 ひらがなカタカナ ｶﾞ 한국어 ภาษาไทย हिन्दी क्षि العربية ٣".split(),
    *"Смирнов отличный ЁЖИК Щербаков объём Παπαδόπουλος ΟΔΟΣ ούτε [SEP] <s> constructor __proto__".split(),
    *["a\u200bb", "a\u00adb", "\ufeff", "\u00a0", "\x1f", "\x85", "\t", "\r\n", "\u3000", "\x00", "z" * 130],
]
_ANSWERS = """async ([number, json, explained]) => {
  const { Classifier } = await import(new URL('scripts/classifier.js', location));
  const { explain } = await import(new URL('scripts/explanation.js', location));
  const index = new DOMParser().parseFromString(await (await fetch('.')).text(), 'text/html');
  const { runtime, models } = JSON.parse(index.getElementById('site').textContent);
  const { files, precision } = models[number], texts = JSON.parse(json);
  const model = await Classifier.open({ ...files, runtime }, () => {});
  const answers = await Array.fromAsync(model.predict(texts, precision));
  for (const [row, text] of texts.slice(0, explained).entries()) {
    const questions = answers[row].map(({ ranking }, task) => ({ task, label: ranking[0] }));
    const influences = await Array.fromAsync(explain(model, text, questions));
    for (const [task, answer] of answers[row].entries()) {
      answer.why = influences.map((of) => [text.slice(of.start, of.end), of.known, of.weights[task]]);
    }
  }
  return JSON.stringify(answers);
}"""


def awkward_texts(count, words, seed=0, longest=2500, unicode=unicodedata):
    """Mostly `words`, with accents, emoji, other scripts and any character. One in 100 is very long."""
    rng = random.Random(seed)

    def any_character():
        character = chr(rng.randrange(rng.choice([0x250, 0x3100, 0x1FB00])))
        return "?" if unicode.category(character) in ("Cn", "Cs") else character

    def text(number):
        length = longest if number % 100 == 99 else rng.choice([1, 1, 2, 3, 5, 9, 14, 20, 45])
        share = rng.choice([0, 0.1, 0.3, 1])

        def piece():
            if rng.random() >= share:
                return rng.choice(words)
            return rng.choice(AWKWARD) if rng.random() < 0.8 else any_character()

        return "".join(piece() + rng.choice(["", *" " * 7]) for _ in range(length))

    return [*map(text, range(count - 2)), "", " \n"]


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@contextmanager
def file_server(folder):
    """Python's own, which compresses nothing and sends no special header. Yields its address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=folder)) as server:
        Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def site_answers(page, texts, model=0, explained=0):
    """By the scripts of the site that the page is in: each text's answer to each task. The first say why."""
    return json.loads(page.evaluate(_ANSWERS, [model, json.dumps(texts), explained]))
