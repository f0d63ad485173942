"""Plays every example against a scripted provider that is sometimes wrong and sometimes untidy.

To record a release, copy this folder into a checkout of it, and there: python -m tests.released.script
"""

import base64
import json
import lzma
import os
import re
import shutil
import tempfile
from pathlib import Path
from zlib import crc32

import openpyxl
import yaml

from tests.support.model_server import PROVIDERS, CallTool, ModelServer, error
from tests.support.workspace import KEY, Workspace, model, row_of

HERE = Path(__file__).parent
PLANS = HERE / "plans.json.xz"
RECORDING = HERE / "examples.json.xz"
EXAMPLES = (
    *("classification", "copywriting", "image_understanding", "moderation"),
    *("numeric_extraction", "order_support", "quickstart", "style_matching"),
)
PRICE = {"input": 1, "output": 5}
_PICTURE = re.compile(r"[A-Za-z0-9+/=]{200,}")
_TIMES = ("started", "seconds", "latency", "mean_latency", "median_latency", "folder")


def _die(*seeds):
    return crc32(repr(seeds).encode()) % 10


def _case_of(cases, seen, folder):
    def is_about(case):
        if "image" in case:
            return base64.b64encode((folder / case["image"]).read_bytes()).decode() in json.dumps(seen.body)
        if "message" in case:
            return seen.user.endswith(case["message"])
        return json.loads(seen.user)["sample_id"] == case["sample_id"]

    return next(filter(is_about, cases))


def _answer(cases, case, seen):
    die = _die(cases.index(case), seen.system)
    truth = (cases[cases.index(case) - 1] if die < 3 else case)["ground_truth"]
    if "calls" in truth:
        left = truth["calls"][sum(role == "tool" for role, _ in seen.messages) :]
        return CallTool(left[0]["name"], left[0]["arguments"]) if left else "Done."
    answer = truth | {"reason": "见描述", "caption": "A product.", "summary": "It broke. " * die}
    if "key_facts" in truth:
        answer = {"title": case["product"], "body": "，".join(truth["key_facts"])}
    text = json.dumps(answer)
    return {3: f"```json\n{text}\n```", 4: text[:-9]}.get(die, text)


def _verdict(seen):
    case_id = row_of(seen)["id"]
    fields = {}
    for name, schema in seen.schema["properties"].items():
        die = _die(case_id, name, re.findall("<answer>(.*)</answer>", str(seen.messages)))
        by_type = {"boolean": die > 1, "string": "As I see it.", "array": []}
        fields[name] = (
            schema["enum"][die % len(schema["enum"])] if "enum" in schema else by_type[schema["type"]]
        )
    text, is_first = json.dumps(fields), "could not be used" not in seen.last
    untidy = {0: "I cannot say." if is_first else text, 1: f"Here:\n```json\n{text}\n```", 2: text[:-2]}
    return "No." if case_id == "4" else untidy.get(_die(case_id), text)


def responder(root, name):
    sheet = openpyxl.load_workbook(root / "datasets" / f"{name}.v1.xlsx").worksheets[0]
    cases = [json.loads(row[0]) for row in list(sheet.values)[1:]]

    def respond(seen):
        if "<row>" in seen.user:
            return CallTool() if seen.may_call_tools else _verdict(seen)
        case = _case_of(cases, seen, root / "datasets")
        return error(400, "Not this one.") if case is cases[2] else _answer(cases, case, seen)

    return respond


def on_server(space, server, provider):
    """Makes a workspace with the release's plans and prompts, and every model at the server."""
    space.harness("init")
    for name, text in json.loads(lzma.decompress(PLANS.read_bytes())).items():
        (space.root / name).write_text(text, encoding="utf-8")
    names = yaml.safe_load((space.root / "models.yaml").read_text(encoding="utf-8"))
    models = {name: model(server, name, provider, price=PRICE) for name in names}
    space.write("models.yaml", json.dumps(models))
    quickstart = space.root / "plans/quickstart.md"
    quickstart.write_text(re.sub(r"local/\S+", "local", quickstart.read_text(encoding="utf-8")), "utf-8")


def _timeless(value):
    if isinstance(value, list):
        return list(map(_timeless, value))
    if not isinstance(value, dict):
        return round(value, 9) if isinstance(value, float) else value
    if "latency" in str(value.get("measure")):
        return value["measure"]
    return {key: _timeless(inner) for key, inner in value.items() if key not in _TIMES}


def play(space, server, name):
    """What a run sends and writes, less its times."""
    server.requests.clear()
    server.respond = responder(space.root, name)
    ran = space.run(plan=f"plans/{name}.md")
    bodies = (json.dumps(seen.body, ensure_ascii=False) for seen in server.requests)
    return {
        "requests": sorted(
            re.sub(r"[A-Za-z0-9+/=]{200,}", lambda m: str(crc32(m[0].encode())), b) for b in bodies
        ),
        "summary": _timeless(json.loads(re.sub(r"127\.0\.0\.1:\d+", "server", ran.file("summary.json")))),
        "results": _timeless(ran.results),
    }


def _record_examples(space, server):
    recording = {}
    for provider in PROVIDERS:
        on_server(space, server, provider)
        recording[provider] = {name: play(space, server, name) for name in EXAMPLES}
    RECORDING.write_bytes(lzma.compress(json.dumps(recording, ensure_ascii=False).encode()))


def _record_a_run(space, server):
    """With labels, an audit, a row whose agent failed and one whose evaluator did."""
    server.respond = responder(space.root, "quickstart")
    space.run("--out", "run", "--repeats", 2, plan="plans/quickstart.md")
    space.sheet([["id", "repeat", "human.faithful"], *([i, 0, 1 + i % 3] for i in (1, 2, 5))], "labels.csv")
    kept = {
        "calibration": space.harness("calibrate", "run", "--labels", "labels.csv", "--json").json["checks"],
        "audit": space.harness("audit", "run", "--json").json,
    }
    ran = space.harness("report", "run", "--json")
    folder = HERE / "format_1_audited"
    folder.mkdir(exist_ok=True)
    shutil.copy(space.root / "run/run.db", folder)
    kept |= {"metrics": ran.json["metrics"], "evaluator": ran.json["evaluator"], "results": ran.results}
    (folder / "expected.json").write_text(json.dumps(kept, ensure_ascii=False) + "\n", encoding="utf-8")


if __name__ == "__main__":
    os.environ["TEST_KEY"] = KEY
    with tempfile.TemporaryDirectory() as temporary, ModelServer(None) as scripted:
        os.chdir(temporary)
        _record_examples(Workspace(Path(temporary)), scripted)
        _record_a_run(Workspace(Path(temporary)), scripted)
