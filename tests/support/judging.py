"""Scripted judges of checklists."""

import json
import re

from tests.support.workspace import agent_and_judge, model

FACTS = """
## Checklist: facts_kept
Does the answer state this fact, in any words?
Items: `ground_truth.facts`
Pass: 60%
"""
FACT_CASES = [
    {"sample_id": 1, "say": "red big", "ground_truth": {"facts": ["red", "big", "new"]}},
    {"sample_id": 2, "say": "old", "ground_truth": {"facts": ["blue", "old", "wet", "低价"]}},
    {"sample_id": 3, "say": "nothing", "ground_truth": {"facts": []}},
    {"sample_id": 4, "say": "unlabelled"},
]


def said(seen):
    return "\n".join(text for role, text in seen.messages if role != "assistant")


def tagged(seen, tag):
    found = re.findall(rf"<{tag}>\n(.*?)\n</{tag}>", said(seen), re.S)
    return found[-1] if found else None


def items_of(seen):
    """Those of a checklist that is asked together, or else the one item."""
    listed = tagged(seen, "items")
    return [line.partition(". ")[2] for line in listed.split("\n")] if listed else tagged(seen, "item")


def by_the_words(seen):
    """An item is true if it stands in the answer."""
    answer, items = tagged(seen, "answer"), items_of(seen)
    holds = [item in answer for item in items] if isinstance(items, list) else items and items in answer
    given = {"facts_kept": holds, "clarity": 4, "reason": "By the words."}
    return json.dumps({name: given[name] for name in seen.schema["properties"]})


def plan_of(space, server, prompt, *metrics, cases=FACT_CASES, judge=by_the_words, wire="compatible", **keys):
    """The agent says each case's `say`. `keys` are the evaluator's."""
    server.respond = agent_and_judge(lambda case: case["say"], judge)
    space.cases(cases)
    return space.plan(
        *metrics,
        agent=model(server, "agent", wire),
        evaluator=keys if "panel" in keys else model(server, "judge", wire, **keys),
        output={"format": "text"},
        prompt=prompt,
    )


def verdict_requests(server):
    return [seen for seen in server.requests if seen.schema]
