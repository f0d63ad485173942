"""A judge that misreads its rubric, and people who do not."""

import json
import random
from collections import Counter

from tests.support.model_server import CallTool
from tests.support.workspace import CLARITY, model, row_of

RUBRIC, HINT = CLARITY.strip(), "A short answer can be plain."


def truth(number):
    return number % 5 + 1


def misreading(number, seen):
    """It marks every other answer down, until it is told not to."""
    return truth(number) if number % 2 or HINT in seen.system else 1


def erratic(seed):
    """Right half of the time, whatever its prompt says, and drawn afresh each time that it is asked."""
    asked = Counter()

    def grade(number, _):
        asked[number] += 1
        draws = random.Random(f"{seed} {number} {asked[number]}")
        return truth(number) if draws.random() < 0.5 else draws.randint(1, 5)

    return grade


def models(grade, write):
    """`grade` gives a level of clarity, or a verdict's fields."""

    def respond(seen):
        if seen.model != "judge":
            return write(seen) if seen.model == "writer" else f"An answer to {seen.user}"
        if seen.may_call_tools:
            return CallTool()
        given = grade(int(row_of(seen)["id"]), seen)
        return json.dumps(
            {"reason": "Too short.", **(given if isinstance(given, dict) else {"clarity": given})}
        )

    return respond


def labelled_run(space, server, count=40, prompt=f"---\nmode: direct\n---\n{RUBRIC}\n", **keys):
    """The run is `run`, and its labels are in labels.csv."""
    cases = [{"id": n, "question": f"question-{n}-"} for n in range(count)]
    space.cases(cases, "cases.csv", answer=[f"answer-{n}-" for n in range(count)])
    space.sheet([["id", "human.clarity"], *([n, truth(n)] for n in range(count))], "labels.csv")
    evaluator = model(server, "judge", prompt=space.write("judge/v1.md", prompt), **keys.pop("evaluator", {}))
    keys = {"agent": {"recorded": "answer"}, "assistant": model(server, "writer"), **keys}
    plan = space.plan(
        "judge(clarity)", dataset="cases.csv", evaluator=evaluator, output={"format": "text"}, **keys
    )
    ran = space.run("--out", "run", plan=plan)
    assert ran.code == 0, ran.err
    server.requests.clear()
    return ran
