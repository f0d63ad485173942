"""Runs whose answers the sheet holds, and whose evaluator is a function of the row and the answer."""

import json
import re

from tests.support.workspace import CLARITY, model, row_of

PROMPT = f"---\nmode: direct\n---\n{CLARITY}"
WITH_RULE = f"{PROMPT}\n## Hard rules\n| Rule | Requirement |\n|-|-|\n| polite | It is polite. |\n"


def sound(case_id):
    return f"Order {case_id} leaves the warehouse on Monday, and arrives within the week."


def quoted(seen, tag):
    return re.search(f"<{tag}>\n(.*?)\n</{tag}>", seen.user, re.S)[1]


def judge(verdict):
    """`verdict(id, answer)` gives a level of clarity, or the verdict's fields, or a reply's text."""

    def respond(seen):
        given = verdict(row_of(seen)["id"], quoted(seen, "answer"))
        if isinstance(given, int):
            given = {"clarity": given}
        return json.dumps({"reason": "As I see it.", **given}) if isinstance(given, dict) else given

    return respond


def judged_run(space, server, answers, out="run", prompt=PROMPT, **keys):
    """`answers` are by id."""
    cases = [{"sample_id": case_id, "question": f"Where is order {case_id}?"} for case_id in answers]
    space.cases(cases, answer=list(answers.values()))
    keys = {"agent": {"recorded": "answer"}, "output": {"format": "text"}, **keys}
    plan = space.plan("judge(clarity)", prompt=prompt, evaluator=model(server, "judge", retries=0), **keys)
    return space.run("--out", out, plan=plan)


def orders(n):
    return {str(i): sound(i) for i in range(1, n + 1)}
