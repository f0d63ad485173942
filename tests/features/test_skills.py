import re

import yaml

from harness.checks.functions import functions
from harness.features.workspace.reference import inventory
from tests.support.workspace import ROOT

STEPS = {f"harness-{step}" for step in ("plan", "dataset", "evaluator", "run", "report")}


def skills(folder):
    return {path.parent.name: path.read_text(encoding="utf-8") for path in folder.glob("*/SKILL.md")}


def test_init_writes_the_same_five_skills_for_every_assistant(space):
    space.harness("init")
    written = skills(space.root / ".claude" / "skills")
    assert set(written) == STEPS
    assert written == skills(space.root / ".agents" / "skills")
    assert (space.root / "CLAUDE.md").read_text() == "@AGENTS.md\n"
    assert (
        set(re.findall(r"`(harness-\w+)`", (space.root / "AGENTS.md").read_text(encoding="utf-8"))) == STEPS
    )


def test_each_skill_keeps_to_the_open_format_and_says_where_a_person_decides(space):
    space.harness("init")
    for name, text in skills(space.root / ".agents" / "skills").items():
        _, front, body = text.split("---\n", 2)
        keys = yaml.safe_load(front)
        assert keys.keys() == {"name", "description"}
        assert keys["name"] == name
        assert "Use when" in keys["description"] and len(keys["description"]) <= 1024
        assert body.count("\n") < 500
        assert "The person decides" in body


def test_the_skills_name_only_keys_and_measures_that_exist():
    text, known = "".join(skills(ROOT / "harness/features/workspace/skills").values()), inventory()
    keys = {*known["plan_keys"], *(f"{r}.{k}" for r in ("agent", "evaluator") for k in known["model_keys"])}
    named = set(re.findall(r"`((?:agent|evaluator|dataset|output)\.[a-z_.]+)[`:]", text))
    called = set(re.findall(r"`(\w+)\(", text))
    assert named and named <= keys
    assert called and called <= {*known["measures"], *functions()}


def test_init_writes_the_named_models(space):
    space.harness("init", "new")
    assert (space.root / "new" / "models.yaml").read_bytes() == (ROOT / "models.yaml").read_bytes()


def test_init_keeps_each_file_that_is_the_users(space):
    own = {"AGENTS.md", "CLAUDE.md", "models.yaml", ".claude/skills/harness-run/SKILL.md"}
    for name in own:
        space.write(name, "mine")
    made = space.harness("init", "--json").json
    assert set(made["kept"]) == own
    assert ".agents/skills/harness-run/SKILL.md" in made["created"]
    assert {(space.root / name).read_text() for name in own} == {"mine"}
    assert space.harness("init", "--json").json["created"] == []


def test_init_does_not_write_through_a_link(space):
    (space.root / "CLAUDE.md").symlink_to("elsewhere.md")
    assert "CLAUDE.md" in space.harness("init", "--json").json["kept"]
    assert not (space.root / "elsewhere.md").exists()
