"""A visitor who talks to the server without a browser."""

import json
import re
import secrets

import requests


class Caller:
    def __init__(self, app, cookies=None, headers=None, login=None):
        self.http, self.api, self.session = requests.Session(), f"{app.url}gradio_api/", secrets.token_hex(6)
        self.http.cookies.update(cookies or {})
        self.http.headers.update(headers or {})
        self.http.get(app.url)
        if login:
            self.http.post(f"{app.url}login", {"username": login[0], "password": login[1]}).raise_for_status()
        self.events = self.http.get(f"{app.url}config").json().get("dependencies")

    def get(self, route, **options):
        return self.http.get(self.api + route, timeout=30, **options)

    def upload(self, name, content):
        return self.http.post(self.api + "upload", files={"files": (name, content)})

    def join(self, handler, *data, **options):
        """Send the first of the page's events that has this handler's name. Inputs left out are empty."""
        event = next(event for event in self.events if event["api_name"] == handler)
        empty = [None] * (len(event["inputs"]) - len(data))
        body = {"data": [*data, *empty], "fn_index": event["id"], "session_hash": self.session}
        return self.http.post(self.api + "queue/join", json=body, **options)

    def call(self, handler, *data, **options):
        """The event's result or error, as text."""
        self.join(handler, *data, **options).raise_for_status()
        with self.get("queue/data", params={"session_hash": self.session}, stream=True, **options) as stream:
            messages = [json.loads(line[5:]) for line in stream.iter_lines() if line]
        return next(str(message["output"]) for message in messages if message["msg"] == "process_completed")

    def runs(self, **options):
        """The Runs tab's table. Gradio numbers the handlers that share a name."""
        names = (event["api_name"] for event in self.events if not event["inputs"])
        return self.call(next(name for name in names if str(name).startswith("list_runs")), **options)


def top_label(reply):
    """The first that a printed `gr.Label` value names: its confidences go on to name every class."""
    return re.search(r"""label['"]: ?['"](\w+)""", reply)[1]


def file_input(path):
    return {"path": str(path), "meta": {"_type": "gradio.FileData"}}
