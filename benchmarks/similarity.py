"""How well `similarity`, `chrf` and `rouge_l` agree with people on USTS, through a run of the product.

python -m benchmarks.similarity DATA

DATA is the folder that holds zh_continuous_usts.jsonl (github.com/yuxiaw/USTS, MIT). Nothing was tuned on it.
"""

import json
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.stats import spearmanr

from benchmarks.judge.tasks import TASKS
from harness import api

NAMES = ("similarity", "chrf", "rouge_l")
PLAN = """---
dataset: cases.jsonl
agent: {recorded: answer}
evaluator: {prompt: prompt.md}
output: {format: text}
---
"""
RULES = "## Hard rules\n| Rule | Check |\n|-|-|\n" + "".join(
    f"| {n} | `{n}(text, input.s1)` |\n" for n in NAMES
)


def main(data: Path) -> None:
    task = TASKS["usts"]
    rows = list(map(json.loads, (data / task.file).read_bytes().splitlines()))
    with TemporaryDirectory() as name:
        folder, started = Path(name), time.process_time()
        (folder / "cases.jsonl").write_text("\n".join(json.dumps(task.case(row)) for row in rows))
        (folder / "plan.md").write_text(PLAN)
        (folder / "prompt.md").write_text(RULES)
        checks = api.run(folder / "plan.md", out=folder / "run").results()["checks"]
    print(f"{len(rows)} pairs, {time.process_time() - started:.0f} s of CPU. Spearman (95% interval):")
    people = np.array([task.people(row) for row in rows])
    resamples = np.random.default_rng(0).integers(len(rows), size=(2000, len(rows)))
    for name in NAMES:
        values = np.array([row[name] for row in checks], dtype=float)
        low, high = np.percentile([spearmanr(values[i], people[i])[0] for i in resamples], [2.5, 97.5])
        print(f"{name}: {spearmanr(values, people)[0]:.2f} ({low:.2f} to {high:.2f})")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
