"""A run records the commit that it was made at."""

import os
import subprocess

import pytest


def git(*arguments):
    who = ("-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
    return subprocess.run(
        ["git", *who, *arguments], check=True, capture_output=True, text=True
    ).stdout.strip()


@pytest.fixture
def commit(space):
    space.cases([{"ground_truth": {"a": 1}}], answer=['{"a": 1}'])
    space.plan(agent={"recorded": "answer"})
    space.write("notes.txt", "one")
    git("init")
    git("add", ".")
    git("commit", "-m", "First")
    return git("rev-parse", "HEAD")


def test_the_commit_is_recorded_with_whether_a_tracked_file_or_the_runs_own_has_changed(space, commit):
    space.write("other.md", (space.root / "plan.md").read_text())
    assert space.run().json["provenance"]["git"] == {"commit": commit, "changed": False}
    assert space.run(plan="other.md").json["provenance"]["git"]["changed"]
    space.write("notes.txt", "two")
    assert f"{commit[:12]}, with uncommitted changes" in space.run().file("report.md")
    listed = space.harness("history", "plan.md").out
    assert listed.count(commit[:7]) == 2 and listed.count(f"{commit[:7]}+") == 1


def test_no_program_that_the_repository_names_is_run(space, commit):
    for name in ("mark.sh", ".git/hooks/post-index-change"):
        (space.root / space.write(name, "#!/bin/sh\necho ran >> marked\ncat\n")).chmod(0o755)
    space.write(".git/info/attributes", "*.txt filter=own\n")
    git("config", "core.fsmonitor", "./mark.sh")
    git("config", "filter.own.clean", "./mark.sh")
    git("config", "filter.own.required", "true")
    os.utime("notes.txt", (0, 0))  # so that git has to read it
    assert space.run().json["provenance"]["git"] == {"commit": commit, "changed": False}
    assert not (space.root / "marked").exists()


def test_a_run_needs_no_git(space, commit, monkeypatch):
    monkeypatch.setenv("PATH", "")
    ran = space.run()
    assert ran.code == 0 and "git" not in ran.json["provenance"]
