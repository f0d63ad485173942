"""Two runs of three repeats, with a case of every kind that a comparison tells apart."""

import json
import re
from collections import Counter

from tests.features.runs import quoted
from tests.support.model_server import ModelServer, error
from tests.support.pictures import picture
from tests.support.workspace import model

FLAKY, FIXED, STILL_FAILS, NO_ANSWER, NO_VERDICT, CHANGED, ONLY_A, ONLY_B, CRITICAL, SAME, SPLIT = range(
    1, 12
)
LEVELS = {"不知道。": 1, "也许吧。": 2, "说不清。": None}
RUBRIC = "---\nmode: direct\n---\n## Rubric: 清晰\n- 5: 清楚。\n- 1: 含糊。\n\nPass: 3\n"
PROMPT = "你是客服。\n\n请用{}的语气回答顾客的问题，并说明发货时间。\n"


def answer(run, case, repeat):
    special = {
        ("b", FLAKY): "不知道。" if repeat == 2 else None,
        ("a", FIXED): "不知道。",
        ("a", STILL_FAILS): "不知道。",
        ("b", STILL_FAILS): "也许吧。",
        ("b", NO_ANSWER): error(400, "服务不可用"),
        ("b", NO_VERDICT): "说不清。",
        ("b", CRITICAL): "不知道。",
    }
    is_whole = run == "a" or case in (FLAKY, SAME)
    return special.get((run, case)) or f"订单 {case} 周一发货" + ("，本周内送达。" if is_whole else "。")


def respond(asked):
    def reply(seen):
        if seen.model != "judge":
            key = (seen.model, int(re.search(r"订单 (\d+)", seen.user)[1]))
            asked[key] += 1
            return answer(*key, asked[key] - 1)
        if "<first>" in seen.user:
            first, second = quoted(seen, "first"), quoted(seen, "second")
            better = "first" if len(first) > len(second) or f"订单 {SPLIT} " in first else "second"
            return json.dumps({"reason": "更完整。", "better": better})
        said = quoted(seen, "answer")
        level = LEVELS.get(said, 5 if said.endswith("。") else 1)
        return json.dumps({"reason": "依照量表。", "清晰": level}) if level else "无法评判"

    return reply


def compared_runs(space, language="en"):
    """Makes the runs a and b, labels and audits b, and gives what `compare a b --judge` printed."""
    (space.root / "p.png").write_bytes(picture(3, (900, 600)))
    with ModelServer(respond(Counter())) as server:
        for run, lacks, tone in (("a", ONLY_B, "亲切"), ("b", ONLY_A, "简洁")):
            cases = {i: {"sample_id": i, "问题": f"订单 {i} 何时发货？"} for i in range(1, 21) if i != lacks}
            cases[CRITICAL]["tags"] = ["critical"]
            cases[CHANGED]["问题"] += "很急。" * (run == "b")
            cases[ONLY_A if run == "a" else ONLY_B]["图"] = "p.png"
            space.cases(list(cases.values()))
            space.plan(
                "judge(清晰) | >= 4.45",
                prompt=RUBRIC,
                dataset={"path": "cases.xlsx", "images": ["图"]},
                agent=model(server, run, retries=0, prompt=space.write("agent.md", PROMPT.format(tone))),
                evaluator=model(server, "judge", retries=0),
                output={"format": "text"},
                repeats=3,
                concurrency=1,
                max_unmeasured=0.25,
                language=language,
            )
            space.run("--out", run, *(["--baseline", "a"] if run == "b" else []))
        for reviewer, level in (("first", 3), ("second", 4)):
            rows = [
                ["id", "repeat", "human.清晰"],
                [12, 0, 5],
                [13, 0, level],
                [14, 0, 5],
                [NO_VERDICT, 0, 2],
            ]
            space.harness("calibrate", "b", "--labels", space.sheet(rows, "l.csv"), "--reviewer", reviewer)
        space.harness("audit", "b", "--sample", 4)
        return space.harness("compare", "a", "b", "--judge").out
