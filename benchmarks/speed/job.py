"""The benchmark's job: a sheet in; L1, precision, recall, MAE and one rubric; two calls a row."""

import json

import xlsxwriter

PLAN = """---
dataset: cases.xlsx
agent: {{model: {provider}/agent, prompt: agent.md{address}}}
evaluator: {{model: {provider}/judge, prompt: evaluator.md{address}}}
output: {{required: [should_filter, total_score, reason]}}
---
## Metrics
| Metric | Measure |
|-|-|
| Precision | `precision(should_filter)` |
| Recall | `recall(should_filter)` |
| MAE | `mae(total_score)` |
| Clarity | `judge(clarity)` |
"""
EVALUATOR = """---
mode: direct
---
## Rubric: clarity
- 5: The reason names what is in the post, and why that decides.
- 4: It names what is in the post.
- 3: It names only a category.
- 2: It would fit any post.
- 1: It is wrong.
"""


def write_job(folder, provider, url, rows):
    """Without a `url`, the provider's own variables say where it is."""
    address = f', base_url: "{url}"' if url else ""
    (folder / "plan.md").write_text(PLAN.format(provider=provider, address=address))
    (folder / "evaluator.md").write_text(EVALUATOR)
    (folder / "agent.md").write_text(
        "Moderate the post. Reply with should_filter, total_score and reason as JSON."
    )
    with xlsxwriter.Workbook(folder / "cases.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_string(0, 0, "system.question")
        for n in range(1, rows + 1):
            truth = {
                "should_filter": n % 4 == 0 if n % 9 else n % 2 == 1,
                "total_score": (n * 37 + n % 7) % 100,
            }
            post = {
                "sample_id": n,
                "title": f"post-{n}",
                "content": "A tent that goes up in ten minutes. " * 5,
            }
            sheet.write_string(n, 0, json.dumps(post | {"ground_truth": truth}))
