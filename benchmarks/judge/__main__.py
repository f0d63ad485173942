"""How well the embedded judge agrees with people: python -m benchmarks.judge DATA FOLDER TASK:METHOD…

DATA holds the three files of tasks.py. The runs are kept in FOLDER, 20 rows to a run and the trials in turn,
so the same command goes on where it was stopped, and a larger --rows pays only for the new ones.
"""

import argparse
import json
import sqlite3
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

import numpy as np
import yaml
from scipy.stats import spearmanr

from benchmarks.judge.tasks import METHODS, PROMPTS, TASKS, rows_of
from harness import api

CHUNK = 20


def prompt_text(task: str, method: str) -> str:
    how = METHODS[method]
    text = (PROMPTS / f"{TASKS[task].prompts}.{how.prompt}.md").read_text(encoding="utf-8")
    text = text.replace("Ask: each", f"Ask: {how.ask}")
    return text.replace("---\n", f"---\nreason: {how.reason}\n", 1) if how.reason else text


def run_chunk(folder: Path, task: str, method: str, rows: list[dict]) -> None:
    how, out = METHODS[method], folder / "run"
    if (out / "summary.json").exists() and not json.loads((out / "summary.json").read_bytes())["stopped"]:
        return
    folder.mkdir(parents=True, exist_ok=True)
    evaluator = {"model": how.model, "prompt": "judge.md", "params": {"max_tokens": 160}}
    keys = {"dataset": "cases.jsonl", "agent": {"recorded": "answer"}, "output": {"format": "text"}}
    keys |= {"evaluator": evaluator | ({"scores": "expected"} if how.edition > 1 else {}), "concurrency": 1}
    (folder / "plan.md").write_text(
        f"---\n{yaml.safe_dump(keys)}---\n# Agreement with people\n", encoding="utf-8"
    )
    (folder / "judge.md").write_text(prompt_text(task, method), encoding="utf-8")
    (folder / "cases.jsonl").write_text("".join(json.dumps(row["case"]) + "\n" for row in rows))
    with patch("harness.plan.source.EDITION", how.edition):
        finished = api.resume(out) if out.exists() else api.run(folder / "plan.md", out=out)
    if finished.summary.stopped:
        raise SystemExit(finished.summary.stopped)


def correlation(people: list[float], judged: list[float]) -> str:
    """Spearman's, with a 95% percentile bootstrap interval."""
    if len(set(judged)) < 2:
        return "no variation"
    pairs = np.array([people, judged])
    draws = (
        pairs[:, each] for each in np.random.default_rng(0).integers(len(people), size=(2000, len(people)))
    )
    low, high = np.percentile(
        [spearmanr(*d)[0] if np.ptp(d, axis=1).all() else 0 for d in draws], [2.5, 97.5]
    )
    return f"{spearmanr(*pairs)[0]:.2f} ({low:.2f} to {high:.2f})"


def line(folder: Path, trial: str, rows: list[dict]) -> str:
    labels = {str(row["case"]["id"]): row["people"] for row in rows}
    people, stated, expected, tokens, seconds, tried = [], [], [], 0, 0.0, 0
    for path in sorted(folder.glob("*/run/results.jsonl")):
        results = [json.loads(text) for text in path.read_bytes().splitlines()]
        if results[0]["id"] not in labels or any(result["status"] == "pending" for result in results):
            continue
        tried += len(results)
        with closing(sqlite3.connect(path.with_name("run.db"))) as database:
            own = database.execute("SELECT reply FROM journal WHERE variant = ''")  # not an audit's
            replies = [json.loads(text) for (text,) in own if text]
        seconds += sum(reply["seconds"] for reply in replies)
        tokens += sum(reply["usage"]["input_tokens"] + reply["usage"]["output_tokens"] for reply in replies)
        for result in (result for result in results if result["verdict"] and result["checks"]):
            people.append(labels[result["id"]])
            ((name, value),) = result["checks"].items()
            stated.append(float(np.mean(result["verdict"][name])))
            expected.append(value)
    if not people:
        return f"| {trial} | 0 | | | | |"
    weighted = correlation(people, expected) if expected != stated else ""
    cost = f"{seconds / tried:.1f} | {tokens / tried:.0f}"
    return f"| {trial} | {len(people)} of {tried} | {correlation(people, stated)} | {weighted} | {cost} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("trials", nargs="+", help=f"{'|'.join(TASKS)}:{'|'.join(METHODS)}")
    parser.add_argument("--half", choices=("tune", "report"), default="report")
    parser.add_argument("--rows", type=int, default=60)
    parser.add_argument("--figures", action="store_true", help="Only print what has been judged so far.")
    given = parser.parse_args()
    rows = {
        trial: rows_of(given.data, trial.split(":")[0], given.half)[: given.rows] for trial in given.trials
    }
    folders = {trial: given.folder / given.half / trial.replace(":", "-") for trial in given.trials}
    for start in () if given.figures else range(0, given.rows, CHUNK):
        for trial in given.trials:
            if chunk := rows[trial][start : start + CHUNK]:
                run_chunk(folders[trial] / f"{start:03}", *trial.split(":"), chunk)
    print("| Trial | Rows | Stated | Expected | Seconds a row | Tokens a row |\n|---|--:|--:|--:|--:|--:|")
    for trial in given.trials:
        print(line(folders[trial], trial, rows[trial]))


if __name__ == "__main__":
    main()
