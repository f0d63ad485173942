"""The embedded model as an evaluator: python -m benchmarks.evaluator FILE FOLDER [ROWS] [AUDITED]

FILE holds RankME's rated texts (github.com/jeknov/RankME), one on each line:
{"id": …, "input": {"facts": …}, "output": …, "human": {"informativeness": [6, 5, 6]}}
A text's label is the median of its crowd workers' ratings.
"""

import json
import random
import shutil
import sys
from pathlib import Path
from statistics import median_low

from harness.api.runs import resume, run
from harness.features.audit.audit import audit
from harness.features.calibrate.calibrate import calibrate


def write_lines(path: Path, objects: list[dict]) -> None:
    path.write_text("".join(f"{json.dumps(each)}\n" for each in objects), encoding="utf-8")


def main(source: Path, folder: Path, rows: int = 40, audited: int = 6) -> None:
    texts = random.Random(0).sample(list(map(json.loads, source.read_bytes().splitlines())), rows)
    shutil.copytree(Path(__file__).with_name("evaluator_files"), folder, dirs_exist_ok=True)
    # A text's own id names the system that wrote it, which would hint at its quality.
    cases = [{"id": n, **text["input"], "answer": text["output"]} for n, text in enumerate(texts, 1)]
    labels = [
        {"id": n, "human.informativeness": median_low(text["human"]["informativeness"])}
        for n, text in enumerate(texts, 1)
    ]
    write_lines(folder / "cases.jsonl", cases)
    write_lines(folder / "labels.jsonl", labels)
    out = folder / "run"
    print(resume(out) if out.exists() else run(folder / "plan.md", out=out, progress=True))
    print(calibrate(out, labels=folder / "labels.jsonl").model_dump_json(), flush=True)
    print(audit(out, sample=audited).model_dump_json())


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), *map(int, sys.argv[3:]))
