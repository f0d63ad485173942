"""How quickly `harness view` answers, with 200 runs, one of 100,000 rows: python -m benchmarks.view FOLDER

The runs are made in FOLDER once, from made-up recorded answers, and kept. Memory is read from Linux's /proc.
"""

import csv
import json
import random
import re
import shutil
import statistics
import sys
import time
from contextlib import chdir
from pathlib import Path
from urllib.parse import urlencode

from harness import api
from tests.support.viewing import Viewer

RUNS, PLANS, SMALL, LARGE = 200, 4, 50, 100_000
TEAMS = ("billing", "technical", "account", "shipping", "other")
WORDS = "order refund invoice parcel login charge late broken twice address 退款 发票 包裹 登录".split()  # noqa: SIM905
PLAN = """\
---
dataset: {name}.csv
agent: {{recorded: answer}}
---
# {name}

## Metrics
| Metric | Measure | Target |
|-|-|-|
| Team | `accuracy(team)` | >= 85% |
| Urgent | `f1(urgent)` | >= 80% |
| Amount | `mae(amount)` | <= 5 |
"""


def make_run(name, rows, seed):
    rng = random.Random(seed)
    with Path(f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
        sheet = csv.writer(file)
        sheet.writerow(["system.question", "answer"])
        for n in range(rows):
            truth = {"team": TEAMS[n % 5], "urgent": n % 3 == 0, "amount": n % 97}
            case = {"sample_id": n, "message": " ".join(random.Random(n).choices(WORDS, k=40))}
            answer = truth | {"reason": " ".join(rng.choices(WORDS, k=20))}
            if rng.random() < 0.2:
                answer |= {"team": rng.choice(TEAMS), "amount": rng.randrange(97)}
            case |= {"tags": [f"shop-{n % 600}"], "ground_truth": truth}
            sheet.writerow([json.dumps(each, ensure_ascii=False) for each in (case, answer)])
    Path(f"{name}.md").write_text(PLAN.format(name=name), encoding="utf-8")
    api.run(f"{name}.md", out=f"reports/{name}/{seed}")


def timed(viewer, path):
    started = time.perf_counter()
    answered = viewer.ask(path)
    assert answered.status == 200, answered.text
    return answered, time.perf_counter() - started


def show(viewer, label, path):
    answered, seconds = timed(viewer, path)
    print(f"{seconds:6.3f} s  {label}", flush=True)
    return answered


def rows_at(page, **query):
    source = re.search('data-source="([^"]+)"', page.text)[1]
    return f"{source}/rows?{urlencode({'query': json.dumps(query)})}"


def show_memory(viewer):
    peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{viewer.process.pid}/status").read_text())[1]
    print(f"{int(peak) / 1024:5.0f} MB  at the peak")


def cold(viewer):
    plans = show(viewer, "the plans", "/").text
    show(viewer, "a plan of 50 runs", plan := re.findall(r"/plans/\w+", plans)[0])
    show(viewer, "one case across them", f"{plan}/case?id=7")
    started, large = time.perf_counter(), viewer.run_path("reports/large/0")
    page, waits = show(viewer, "the large run's page", large), []
    while "/pages/" not in page.text:
        rows, for_rows = timed(viewer, rows_at(page, start=random.randrange(LARGE - 25)))
        assert len(rows.json["rows"]) == 25
        page, for_page = timed(viewer, large)
        waits.append((for_rows, for_page))
        time.sleep(0.5)
    print(f"{time.perf_counter() - started:6.1f} s  until its index is made. Meanwhile, {len(waits)} times:")
    for label, seconds in zip(("25 rows anywhere", "its page"), zip(*waits, strict=True), strict=True):
        print(
            f"{max(seconds):6.3f} s  {label} at worst, and {statistics.median(seconds):.3f} s at the median"
        )
    show_memory(viewer)


def warm(viewer):
    page = show(viewer, "the large run's page", viewer.run_path("reports/large/0"))
    menus = [[name, ""] for name in ("status", "error", "tag")]
    for label, query, expected in (
        ("its worst rows", {}, LARGE),
        ("the last page", {"start": LARGE - 25}, LARGE),
        ("one tag", {"chosen": [["tag", "shop-7"]]}, len(range(7, LARGE, 600))),
        ("a search that every row meets", {"q": "team reason"}, LARGE),
        ("a search for an id", {"q": "54321"}, 1),
    ):
        assert show(viewer, label, rows_at(page, menus=menus, **query)).json["matching"] == expected
    show_memory(viewer)


if __name__ == "__main__":
    (folder := Path(sys.argv[1]).absolute()).mkdir(parents=True, exist_ok=True)
    with chdir(folder):
        for seed in range(RUNS):
            name, rows = (f"small-{seed % PLANS}", SMALL) if seed else ("large", LARGE)
            if not Path(f"reports/{name}/{seed}/summary.json").exists():
                make_run(name, rows, seed)
    shutil.rmtree(folder / ".cache", ignore_errors=True)
    for title, measure in (("With no index:", cold), ("Started again, with the index:", warm)):
        print(title)
        with Viewer(folder) as viewer:
            measure(viewer)
    print(
        f"{sum(f.stat().st_size for f in folder.glob('.cache/views/*')) / 1024**2:5.0f} MB  of index on disk"
    )
