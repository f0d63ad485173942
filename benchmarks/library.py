"""How well a judge does on the library's own examples: python -m benchmarks.library FOLDER [PART…]

The run is kept in FOLDER. --set takes the plan's keys, as in --set evaluator.model=openai/gpt-5.4.
"""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path

import yaml

from harness import api
from harness.plan.library import FOLDER, examples_folder, shipped


def write_plan(folder: Path, parts: Sequence[str], language: str, first: int | None = None) -> list[dict]:
    """One plan for all the parts, so that the model is loaded once. Gives its cases."""
    use, cases = {}, []
    for part in parts:
        file = yaml.safe_load((examples_folder() / FOLDER / f"{part}.examples.yaml").read_bytes())
        use[part] = file.get("settings", {}) | {"when": f'metadata.part == "{part}"'}
        for number, example in enumerate(file[language][:first], 1):
            labels = {"part": part, "value": example["value"], "fails": example.get("fails", [])}
            case = {"id": f"{part}-{number}", **example["input"], "answer": example.get("answer", "-")}
            cases.append(case | {"ground_truth": example.get("ground_truth"), "metadata": labels})
    keys = {"dataset": "cases.jsonl", "agent": {"recorded": "answer"}, "output": {"format": "text"}}
    keys |= {"evaluator": {"model": "local/HuggingFaceTB/SmolLM3-3B", "prompt": "judge.md"}}
    keys |= {"language": language, "concurrency": 1}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "plan.md").write_text(f"---\n{yaml.safe_dump(keys)}---\n# The library's examples\n")
    (folder / "judge.md").write_text(f"---\n{yaml.safe_dump({'use': use})}---\n")
    (folder / "cases.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases))
    return cases


def is_right(case: dict, result: dict) -> bool:
    part, value, fails = (case["metadata"][key] for key in ("part", "value", "fails"))
    said = (result["verdict"] or {}).get(part)
    return bool(said) and sum(said) / len(said) == value and (not fails or result["hits"][part] == fails)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=[file.name for file in shipped()])
    parser.add_argument("--language", choices=("en", "zh"), default="en")
    parser.add_argument("--first", type=int, help="Only so many examples of each part.")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    given = parser.parse_args()
    cases = write_plan(given.folder, given.parts, given.language, given.first)
    overrides = {key: yaml.safe_load(value) for key, value in (each.split("=", 1) for each in given.set)}
    api.run(given.folder / "plan.md", out=given.folder / "run", overrides=overrides)
    results = map(json.loads, (given.folder / "run" / "results.jsonl").read_bytes().splitlines())
    rows = [(case, is_right(case, result)) for case, result in zip(cases, results, strict=True)]
    print("| Part | Good answers passed | Bad answers caught | Wrong |\n|---|--:|--:|---|")
    for part in given.parts:
        own = [(case, right) for case, right in rows if case["metadata"]["part"] == part]
        kinds = ([r for case, r in own if (case["metadata"]["value"] == 1) == good] for good in (True, False))
        counts = " | ".join(f"{sum(rights)} of {len(rights)}" for rights in kinds)
        print(f"| `{part}` | {counts} | {', '.join(case['id'] for case, right in own if not right)} |")


if __name__ == "__main__":
    main()
