"""Run folders that a release wrote. They are never made again."""

import json
import shutil

import pytest

from tests.released.script import HERE, responder
from tests.support import tuning
from tests.support.improving import block
from tests.support.model_server import ModelServer
from tests.support.workspace import ROOT, row_of


def copied(space, name):
    shutil.copytree(HERE / name, space.root / "old")
    return json.loads((HERE / name / "expected.json").read_text(encoding="utf-8"))


def holds(new, old):
    """Later versions may add fields."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == (pytest.approx(old) if isinstance(old, float) else old)


def at(server):
    return ("--set", f"models.local.base_url={server.url_for('compatible')}")


def test_a_run_with_labels_opens_whole(space):
    expected = copied(space, "format_1")
    ran = space.harness("report", "old", "--json")
    assert holds(ran.results, expected["results"]) and holds(ran.json["usage"], expected["usage"])
    assert len(space.harness("show", "old", "0", "--json").json["rows"][0]["transcript"]) == expected["said"]
    assert space.harness("calibrate", "old", "--json").json["checks"]["clarity"]["n"] == expected["labelled"]


def test_a_run_with_labels_and_an_audit_opens_whole(space):
    expected = copied(space, "format_1_audited")
    ran = space.harness("report", "old", "--json")
    assert holds(ran.results, expected["results"]) and holds(ran.json["metrics"], expected["metrics"])
    assert holds(ran.json["evaluator"], expected["evaluator"])
    assert holds(space.harness("calibrate", "old", "--json").json["checks"], expected["calibration"])


def test_its_audit_is_not_paid_for_again(space):
    expected = copied(space, "format_1_audited")
    with ModelServer(None) as server:
        audited = space.harness("audit", "old", "--json", *at(server))
    assert holds(audited.json, expected["audit"]) and not server.requests


def test_a_resume_asks_only_for_what_is_lacking(space):
    before = copied(space, "format_1_audited")["results"]
    assert {row["id"]: row["status"] for row in before if row["score"] is None} == {
        "3": "agent_error",
        "4": "evaluator_error",
    }
    with ModelServer(responder(ROOT, "quickstart")) as server:
        ran = space.harness("resume", "old", "--json", *at(server))
    to_evaluator = [seen for seen in server.requests if "<row>" in seen.user]
    assert [row_of(seen)["id"] for seen in to_evaluator] == ["4"] * 6
    assert not any(seen.may_call_tools for seen in to_evaluator)
    assert len(server.requests) - len(to_evaluator) == 2
    assert holds(ran.results, before)


def test_its_explanation_is_not_paid_for_again(space):
    shutil.copytree(HERE / "format_1_explained", space.root / "old")
    with ModelServer(None) as server:
        address = f"assistant.base_url={server.url_for('compatible')}"
        ran = space.harness("report", "old", "--explain", "--json", "--set", address)
    assert ran.json["explanation"]["causes"][0]["text"] == "It is terse." and not server.requests


def test_its_evaluator_can_be_tuned_on_its_labels(space):
    shutil.copytree(HERE / "format_1_explained", space.root / "old")
    with ModelServer(
        tuning.models(tuning.misreading, lambda _: block(f"{tuning.HINT}\n{tuning.RUBRIC}\nPass: 3"))
    ) as server:
        sets = [
            f"--set={role}.base_url={server.url_for('compatible')}" for role in ("evaluator", "assistant")
        ]
        ran = space.harness(
            "calibrate", "old", "--tune", "--out", "new.md", "--max-calls", 200, "--json", *sets
        )
    assert (ran.code, ran.json["improved"], len(ran.json["held_out"])) == (0, True, 8)
    assert {seen.model for seen in server.requests} == {"judge", "writer"}
