"""The limits on a run, and on what stays on disk."""

import os
import time
from types import SimpleNamespace

import pytest

from demo.hosting.limits import PublicLimits
from demo.hosting.visitor_files import VisitorFiles, new_place
from demo.hosting.visitors import User
from demo.workspace import Workspace
from tests.waiting import until
from trainers.catalog import find_recipe
from trainers.errors import UserError
from trainers.runs.run import Run

VISITOR = SimpleNamespace(state=SimpleNamespace(user=User(name="a")))
ENDLESS = find_recipe("textcnn-toy").change({"stop_loss": 0, "epochs": 10_000})


@pytest.fixture
def public(home, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    return lambda **limits: Workspace(None, {}, VisitorFiles(PublicLimits(**limits), True), True, [])


@pytest.mark.parametrize(
    ("limit", "settings", "cause"),
    [
        ({"memory_mb": 200}, {}, "memory limit of 200.0 MB"),
        ({"visitor_mb": 0.05}, {}, "disk limit of 50,000 bytes"),
        ({"model_mb": 1}, {"filters": 1024, "embedding_size": 1024}, "larger than 1.0 MB"),
    ],
)
def test_a_run_past_a_limit_is_ended_and_told_why(public, limit, settings, cause):
    workspace = public(**limit)
    run = workspace.start(VISITOR, ENDLESS.change({"epochs": 3000} | settings))
    until(lambda: not len(workspace.jobs))
    assert cause in run.status().message and not run.status().live


def test_time_is_limited_before_during_and_after_a_run(public, monkeypatch):
    workspace = public(training_minutes=0.15)
    with pytest.raises(UserError, match="the limit here is 9 s"):
        workspace.start(VISITOR, find_recipe("sentiment"))
    monkeypatch.setattr(type(ENDLESS), "expected_seconds", lambda *_: 1)
    run = workspace.start(VISITOR, ENDLESS)
    until(lambda: not len(workspace.jobs))
    assert "time limit of 9 s" in run.status().message and run.has_model
    with pytest.raises(UserError, match="used up its 9 s"):
        workspace.resume(VISITOR, run.folder.name)


def test_all_visitors_share_one_disk_limit(public):
    workspace = public(disk_mb=1)
    new_place(workspace.files.transfers(User(name="other")), "large.csv").write_bytes(bytes(1_100_000))
    with pytest.raises(UserError, match="1 MB of disk for visitors"):
        workspace.start(VISITOR, find_recipe("textcnn-toy"))


def test_the_owners_files_take_none_of_the_visitors_disk(public):
    files = public(disk_mb=1).files
    new_place(files.transfers(User(is_owner=True)), "large.csv").write_bytes(bytes(1_100_000))
    files.check_room(User(name="a"), 900_000)
    with pytest.raises(UserError, match="1 MB of disk for visitors"):
        files.check_room(User(name="a"), 1_100_000)


def test_old_visitor_data_goes_and_the_rest_stays(public, home):
    files, paths = public().files, {}

    def aged(path, hours):
        os.utime(path, (time.time() - 3600 * hours,) * 2)

    for name, parent, state, hours in [
        ("old", files.runs(User(name="a")), "finished", 49),
        ("recent", files.runs(User(name="a")), "finished", 47),
        ("live", files.runs(User(name="b")), "running", 49),
        ("owner's", home / "runs", "finished", 9000),
    ]:
        run = Run.create(ENDLESS, parent=parent)
        run.report(state)
        aged(run.folder / "status.json", hours)
        paths[name] = run.folder
    for name, hours in [("old upload", 2.1), ("recent upload", 1.9)]:
        (path := new_place(files.transfers(User(name="a")), "table.csv")).touch()
        aged(path.parent, hours)
        paths[name] = path
    (path := new_place(files.transfers(User(is_owner=True)), "table.csv")).touch()
    for folder in path.parents[:3]:
        aged(folder, 23)
    paths["owner's upload"] = path
    files.has_visitors = False
    files.sweep()
    assert paths["old"].exists()
    files.has_visitors = True
    files.sweep()
    assert {name for name, path in paths.items() if not path.exists()} == {"old", "old upload"}


def test_a_mistyped_limit_is_named():
    for pair in ("minutes=3", "queue=0", "rows=many"):
        with pytest.raises(UserError, match=f"this {pair.partition('=')[0]}"):
            PublicLimits.changed([pair])
