"""What a scripted model says when it is asked for a draft."""

import json

AGENT_PROMPT = """\
---
version: 3
---
You sort customer messages. Reply with JSON: {"team": "billing or shipping", "summary": "ten words at most"}
"""

DESIGN = {
    "language": "en",
    "title": "Triage",
    "goal": "The agent sends each message to the right team.",
    "inputs": [{"name": "message", "type": "text"}],
    "answer_format": "json",
    "answer_fields": ["team", "summary"],
    "labels": [{"name": "team", "type": "text"}],
    "rules": [
        {
            "name": "short",
            "requirement": "Ten words at most.",
            "check": "len(output.summary.split()) <= 10",
            "error": "TOO_LONG",
        }
    ],
    "rubrics": [
        {
            "name": "faithful",
            "levels": [
                {"level": 2, "description": "It states the problem."},
                {"level": 1, "description": "It does not."},
            ],
            "pass_level": 2,
        }
    ],
    "metrics": [
        {"name": "Right team", "measure": "accuracy(team)", "target": ">= 90%"},
        {"name": "Faithful", "measure": "judge(faithful)", "target": ">= 1.5"},
        {"name": "Short", "measure": "rate(short)", "target": ""},
    ],
    "errors": [{"code": "TOO_LONG", "meaning": "The summary is too long."}],
}

CASES = [
    {"input": {"message": message}, "evidence": why, "ground_truth": {"team": team}, "tags": ["edge"]}
    for message, team, why in [
        ("I was charged twice.", "billing", "It is about a charge."),
        ("The parcel that I paid for is late.", "shipping", "The payment is not the problem."),
    ]
]


def asks_for(seen, field):
    return field in (seen.schema or {}).get("properties", {})


def drafted(seen, design=DESIGN, cases=CASES):
    """None for a request that is not drafting's."""
    if asks_for(seen, "answer_format"):
        return json.dumps(design)
    return json.dumps({"cases": cases}) if asks_for(seen, "cases") else None
