"""Real trainer processes: queued, killed, stopped and resumed."""

import psutil
import pytest

import trainers
from tests.waiting import until
from trainers.catalog import find_recipe
from trainers.runs.jobs import Job, Jobs, enqueue
from trainers.runs.run import Run

ENDLESS = find_recipe("textcnn-toy").change({"epochs": 10_000, "stop_loss": 0})


def test_a_killed_trainer_leaves_a_whole_model_and_the_queue_moves_on(home):
    jobs = Jobs()
    first, cancelled, last = (
        Run.create(ENDLESS),
        Run.create(ENDLESS),
        Run.create(ENDLESS.change({"epochs": 3})),
    )
    for run in (first, cancelled, last):
        jobs.submit(run)
    until(lambda: first.has_model)
    assert (last.status().state, jobs.ahead_of(last)) == ("queued", 2)
    with pytest.raises(trainers.UserError, match="already training"):
        jobs.submit(first)
    jobs.stop(cancelled)
    assert (cancelled.status().state, jobs.ahead_of(last)) == ("stopped", 1)

    psutil.Process(first.status().process[0]).kill()
    until(lambda: first.status().state == "failed")
    assert "killed" in first.status().message
    assert trainers.load(first.folder).labels == ["bad", "good"]
    until(lambda: last.status().state == "finished")

    steps = first.history()[0][-1].step
    jobs.submit(first)
    until(lambda: first.history()[0][-1].step > steps)
    jobs.stop(first)
    until(lambda: first.status().state == "stopped")


def test_a_trainer_that_is_still_starting_answers_for_its_run(tmp_path):
    run = Run.create(find_recipe("textcnn-toy"), tmp_path / "run")
    enqueue(run)
    job = Job(run)
    assert run.status().live and run.status().process[0] == job.process.pid
    job.process.kill()
    assert job.wait() and run.status().state == "failed"
