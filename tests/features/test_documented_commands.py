"""Each `harness` command in a fenced block of the skills and the manual, run as it is written.

A page's commands run in order, in a new workspace. Every model and address in it is the loopback server.
"""

import json
import re
import shlex
import shutil
import socket
import uuid
from contextlib import ExitStack, nullcontext
from functools import cached_property
from pathlib import Path

import pytest
import yaml
from markdown_it import MarkdownIt

from harness.models.embedded.server import LocalServer
from tests.support.batch_server import BatchServer
from tests.support.cluster import Cluster
from tests.support.drafts import AGENT_PROMPT, drafted
from tests.support.model_server import CallTool
from tests.support.workspace import KEY, ROOT, model

# Their commands need the files that they show, so tests/end_to_end runs them.
WITH_OWN_FILES = ("recipes.md", "tutorial.md")
PAGES = [
    *ROOT.glob("harness/features/workspace/skills/**/*.md"),
    *ROOT.glob("README*.md"),
    *ROOT.glob("docs/*.md"),
]
COMMAND = re.compile(r"(?:^|&&|\brun:)\s*(?:\$ |\w+=\S+ |uv run )*((?:harness|cd) .*?)(?=\s+(?:[|>#]|&&)|$)")
PLACEHOLDER = re.compile(r"(?:^|(?<==))[A-Z][A-Z_]*$")
WEB_ADDRESS = re.compile(r"https?://[^\s\"',}]+")
ANSWER = '{"should_filter": false, "total_score": 75, "reason": "写了 3 天的真实体验。", "team": "billing"}'


def commands_in(text):
    blocks = [token.content for token in MarkdownIt().parse(text) if token.type == "fence"]
    lines = [line for block in blocks for line in block.replace("\\\n", " ").splitlines()]
    commands = [shlex.split(command) for line in lines for command in COMMAND.findall(line)]
    return commands if any(program == "harness" for program, *_ in commands) else []


def instance_of(schema):
    schema = schema.get("anyOf", [schema])[0]
    if "enum" in schema:
        return max(schema["enum"])
    if schema["type"] == "object":
        return {key: instance_of(part) for key, part in schema.get("properties", {}).items()}
    return {"array": [], "string": "Because.", "boolean": True}.get(schema["type"], 1)


def respond(seen):
    if seen.may_call_tools:
        return CallTool()
    if "<examples>" in seen.user:
        case = json.loads(seen.user.partition("<examples>")[2].splitlines()[1])
        novel = [case | {"input": case["input"] | {"title": uuid.uuid4().hex}} for _ in range(4)]
        return json.dumps({"cases": novel})
    return drafted(seen) or (json.dumps(instance_of(seen.schema)) if seen.schema else ANSWER)


class Reader:
    """Someone who follows a page. What a placeholder stands for is made when it is first needed."""

    PLAN, AGENT_PROMPT, NEW_PROMPT = "plans/moderation.md", "my_agent.md", "my_agent.md"
    NEXT_PROMPT, NEXT_EVALUATOR = "my_agent.v2.md", "my_evaluator.v2.md"
    CASES = IN = "datasets/moderation.v1.xlsx"
    OUT, SHEET = "out.xlsx", "to_label.xlsx"
    DIR, N = "elsewhere", "2"
    TRACES = str(ROOT / "tests/features/traces/genai.jsonl")

    def __init__(self, space, server, monkeypatch, stack):
        self.space, self.server, self.monkeypatch, self.stack = space, server, monkeypatch, stack
        self.URL = server.url_for("compatible")
        space.harness("init")
        space.write(self.AGENT_PROMPT, AGENT_PROMPT)
        self.point_at_server()
        shutil.copytree(space.root, space.root / "base", ignore=shutil.ignore_patterns("base"))  # as CI has

    def point_at_server(self):
        for path in Path().rglob("models.yaml"):
            names = yaml.safe_load(path.read_text(encoding="utf-8"))
            price = {"input": 1, "output": 1}
            path.write_text(
                yaml.safe_dump({n: model(self.server, n, "openai", price=dict(price)) for n in names})
            )
        for path in Path().rglob("plans/*.md"):
            text = re.sub(r"(?<=api_key_env: )\w+", "TEST_KEY", path.read_text(encoding="utf-8"))
            path.write_text(WEB_ADDRESS.sub(self.URL, text), encoding="utf-8")

    def follow(self, program, *words):
        if program == "cd":
            return self.monkeypatch.chdir(*words)
        if any(word.startswith("abandon_batch=") for word in words):
            return None  # it needs a batch that was lost, which tests/end_to_end/test_batch.py arranges
        typed = re.sub(r"(\bcluster[ =])\S+", r"\1ADDRESS", WEB_ADDRESS.sub(self.URL, shlex.join(words)))
        ran = self.space.harness(*(PLACEHOLDER.sub(self.meaning, word) for word in shlex.split(typed)))
        # The scripted judge gives every answer top marks, and a gate refuses one that has failed its audit.
        assert ran.code in (0, 1) or "audit_failed" in ran.out, (
            f"harness {shlex.join(words)}\n{ran.out}{ran.err}"
        )
        assert "--json" not in words or ran.json
        return self.point_at_server() if words[0] == "init" else None

    def meaning(self, placeholder):
        return getattr(self, placeholder[0])

    def new_run(self):
        return self.space.run(plan=self.PLAN).json["folder"]

    RUN, A, B = cached_property(new_run), cached_property(new_run), cached_property(new_run)

    @cached_property
    def ID(self):
        return json.loads(Path(self.RUN, "results.jsonl").read_text(encoding="utf-8").splitlines()[0])["id"]

    @cached_property
    def LABELS(self):
        return self.space.sheet([["id", "human.清晰度"], [self.ID, 4]], "labels.csv")

    @cached_property
    def LABELLED_RUN(self):
        ran = self.space.run(plan=self.PLAN)
        labels = self.space.sheet(
            [["id", "human.清晰度"], *([row["id"], 4] for row in ran.results)], "all.csv"
        )
        self.space.harness("calibrate", ran.json["folder"], "--labels", labels)
        return ran.json["folder"]

    @cached_property
    def LOG(self):
        return self.space.write("log.jsonl", '{"title": "周末露营", "content": "三天两夜。"}')

    @cached_property
    def ADDRESS(self):
        cluster = self.stack.enter_context(Cluster(self.space.root))
        cluster.add_workers()
        return cluster.address

    FILE = property(lambda self: self.LABELS)


@pytest.fixture
def reader(space, monkeypatch):
    look_up = socket.getaddrinfo

    def loopback_only(host, *arguments, **options):
        assert host == "127.0.0.1", f"a command looked for {host}"
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    monkeypatch.setattr("harness.models.batch.FIRST_PAUSE", 0)
    with BatchServer(respond) as server, ExitStack() as stack:
        embedded = LocalServer(server.url_for("compatible"), KEY)
        monkeypatch.setattr("harness.models.providers.local.serve", lambda _: nullcontext(embedded))
        for provider in ("openai", "anthropic"):
            monkeypatch.setenv(f"{provider.upper()}_BASE_URL", server.url_for(provider))
            monkeypatch.setenv(f"{provider.upper()}_API_KEY", KEY)
        yield Reader(space, server, monkeypatch, stack)


COMMANDS = {
    page.relative_to(ROOT).as_posix(): commands
    for page in sorted(PAGES)
    if page.name not in WITH_OWN_FILES and (commands := commands_in(page.read_text(encoding="utf-8")))
}


@pytest.mark.parametrize("page", COMMANDS)
def test_every_command_on_the_page_runs(reader, page):
    for command in COMMANDS[page]:
        reader.follow(*command)


def test_commands_are_found_in_each_form_that_a_page_uses():
    page = "`harness a`\n\n```sh\n$ harness b 'c d'  # note\nuv run harness e \\\n  f > g && cd h\n"
    page += "  - run: X=1 harness i || true\nfrom harness import api\n```"
    assert commands_in(page) == [
        ["harness", "b", "c d"],
        ["harness", "e", "f"],
        ["cd", "h"],
        ["harness", "i"],
    ]
    assert sum(page.endswith("SKILL.md") for page in COMMANDS) == 5
