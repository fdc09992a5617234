import os
import re
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import trainers
from trainers.catalog import SHIPPED
from trainers.errors import UserError
from trainers.model.classifier import Classifier
from trainers.runs.loaded_models import with_model
from trainers.runs.model_host import ModelHost


@pytest.fixture(scope="module")
def host():
    started = ModelHost()
    yield started
    psutil.Process(started.call(os.getpid)).kill()


def ask(host, function, *arguments, **keywords):
    return host.call(with_model, SHIPPED["surname"], True, function, *arguments, **keywords)


def test_each_caller_gets_their_own_answer_while_a_long_job_runs(host):
    names = [
        f"{start}{end}" for start in ("Sat", "Mor", "Kow", "Berg") for end in ("o", "elli", "ski", "mann")
    ]
    model = trainers.load("surname")
    with ThreadPoolExecutor(17) as threads:
        sleeper = threads.submit(host.call, time.sleep, 600)
        answers = list(threads.map(lambda name: ask(host, Classifier.predict, name), names))
        assert answers == [model.predict(name) for name in names] and not sleeper.done()

        os.kill(host.call(os.getpid), signal.SIGKILL)
        with pytest.raises(UserError, match="crashed"):
            sleeper.result()
    assert ask(host, Classifier.predict, names[0]) == answers[0]


def test_errors_come_back_as_they_were_raised(host):
    with pytest.raises(UserError, match="no task"):
        ask(host, Classifier.task, "other")
    with pytest.raises(FileNotFoundError):
        host.call(os.stat, "no such file")
    with pytest.raises(RuntimeError, match="ValueError"):
        host.call(int, "x")


def test_progress_is_reported_here_and_can_cancel(host):
    reports = []
    answers = ask(host, Classifier.answer, ["Sato"] * 600, progress=lambda *report: reports.append(report))
    assert len(answers.notes) == 600 and len(reports) > 3 and reports == sorted(reports)

    def impatient(*report):
        raise TimeoutError

    with pytest.raises(TimeoutError):
        ask(host, Classifier.answer, ["Sato"] * 50_000, progress=impatient)


def test_a_request_that_hangs_is_given_up_and_takes_no_other_with_it():
    host = ModelHost()
    host.call(os.getpid)
    host._deadline = 3
    with ThreadPoolExecutor(2) as threads:
        hung = threads.submit(host.call, re.match, "(a+)+b", "a" * 80)  # it never lets go of Python's lock
        time.sleep(1)
        host._deadline = 120
        assert host.call(abs, -3) == 3
        with pytest.raises(UserError, match="more than"):
            hung.result()
    psutil.Process(host.call(os.getpid)).kill()
