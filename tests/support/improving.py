"""A classifier whose prompt can be mended, and a writer that tries."""

import json
import random

from tests.support.model_server import CallTool
from tests.support.workspace import CLARITY, model

PROMPT, FIX = "Sort the ticket.", "Refunds go to billing."


def block(text):
    return f"The cause is plain.\n```\n{text}\n```"


def tickets(count=80):
    """Half of them are of the kind that the flawed prompt gets wrong."""
    teams = ["billing" if n % 2 else "support" for n in range(count)]
    return [{"id": f"t{n}", "text": f"ticket-{n}-", "ground_truth": {"team": t}} for n, t in enumerate(teams)]


def number_of(seen):
    return int(json.loads(seen.user)["text"].split("-")[1])


def flawed(seen):
    return number_of(seen) % 2 == 0 or FIX in seen.system


def noisy(seed):
    """Right seven times in ten, whatever its prompt says."""
    return lambda seen: random.Random(f"{seed} {seen.system} {seen.user}").random() < 0.7


def models(is_right, write):
    def respond(seen):
        if seen.model == "writer":
            return write(seen)
        if seen.model == "judge":
            return CallTool() if seen.may_call_tools else '{"clarity": 5, "reason": "Plain."}'
        return json.dumps(
            {"team": ["support", "billing"][number_of(seen) % 2] if is_right(seen) else "sales"}
        )

    return respond


def ticket_plan(space, server, cases=None, *, judged=False, agent=None, **keys):
    space.write("cases.jsonl", "\n".join(map(json.dumps, cases or tickets())))
    prompt = space.write("agent.v1.md", f"---\nversion: 1\n---\n{PROMPT}\n")
    if judged:
        keys |= {"prompt": CLARITY, "evaluator": model(server, "judge")}
    return space.plan(
        "accuracy(team)",
        dataset="cases.jsonl",
        agent=model(server, "agent", prompt=prompt, **(agent or {})),
        assistant=model(server, "writer", **(agent or {})),
        **keys,
    )
