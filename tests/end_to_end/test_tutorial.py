"""docs/tutorial.md, followed with the page's own files and commands."""

import csv
import json
import re
import shlex
from pathlib import Path

from tests.support.model_server import ModelServer
from tests.support.workspace import ROOT, model

PAGE = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
FILES = dict(re.findall(r"^`([\w.]+)`:\n\n```\w+\n(.*?)^```", PAGE, re.M | re.S))
TEAMS = dict(csv.reader(FILES["cases.csv"].splitlines()[1:]))


def test_the_tutorial_ends_in_a_comparison(space, monkeypatch):
    def agent(seen):
        return json.dumps({"team": TEAMS[seen.user] if "- billing:" in seen.system else "billing"})

    (init, *others) = (shlex.split(line) for line in re.findall(r"^harness (.*)", PAGE, re.M))
    space.harness(*init)
    monkeypatch.chdir(init[-1])
    with ModelServer(agent) as server:
        for name, text in {**FILES, "models.yaml": json.dumps({"local": model(server, "m")})}.items():
            Path(name).write_text(text, encoding="utf-8")
        assert [space.harness(*command).code for command in others] == [0, 1, 0, 0]
    comparison = json.loads(Path("reports/v2/comparison.json").read_bytes())
    assert (len(TEAMS), comparison["winner"], comparison["rows"]["wins"]) == (20, "b", 15)
