"""Run, kill, resume, rescore, relabel and compare, in any order, over a provider that fails at random."""

import json
import shutil
import sqlite3
import threading
from collections import Counter
from contextlib import closing
from pathlib import Path
from random import Random

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import Bundle, RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from harness import api
from tests.support.judging import FACTS, items_of, tagged
from tests.support.model_server import CallTool, Drop, ModelServer, error
from tests.support.workspace import CLARITY, model, row_of

CASES = 4
METRICS = ("accuracy(x)", "judge(clarity)", "rate(clarity)", "mean(facts_kept)", "pass_rate()")
FAULTS = (error(500, "Down."), Drop(), error(400, "Not this one."))
SEEDS = st.none() | st.integers(0, 99)
KILLS = st.none() | st.integers(1, 12)


def sound_reply(seen):
    if seen.model == "agent":
        return json.dumps({"x": json.loads(seen.user)["n"] % 2})
    if seen.may_call_tools:
        return CallTool()
    n = row_of(seen)["input"]["n"]
    if item := items_of(seen):
        return json.dumps({"facts_kept": item in tagged(seen, "answer")})
    return (
        "Hard to say." if n == 2 and "could not be used" not in seen.last else json.dumps({"clarity": n + 1})
    )


class Provider:
    """Fails some calls. At the call that kills, it saves run.db as `kill -9` would leave it."""

    def __init__(self):
        self.lock = threading.Lock()
        self.begin(None, Counter())

    def begin(self, folder, paid, seed=None, kill_at=None):
        self.folder, self.paid, self.calls_left, self.is_killed = folder, paid, kill_at, False
        self.chance = None if seed is None else Random(seed)

    def __call__(self, seen):
        with self.lock:
            if self.calls_left is not None and not self.is_killed:
                self.calls_left -= 1
                if self.calls_left == 0:
                    self.is_killed = True
                    with (
                        closing(sqlite3.connect(self.folder / "run.db")) as db,
                        closing(sqlite3.connect("left.db")) as left,
                    ):
                        db.backup(left)
            if self.is_killed:
                return error(401, "Gone.")
            if self.chance and self.chance.random() < 0.15:
                return self.chance.choice(FAULTS)
            self.paid[seen.model, json.dumps(seen.messages)] += 1
            return sound_reply(seen)


class Run:
    def __init__(self, folder, truths):
        self.folder, self.truths = folder, truths
        self.paid, self.were_in_flight, self.labels = Counter(), 0, {}
        self.is_complete = False


def figures(run):
    return [(metric.value, metric.n, metric.low, metric.high) for metric in run.summary.metrics]


def rows(run):
    lines = map(json.loads, (run.folder / "results.jsonl").read_bytes().splitlines())
    return [(row["status"], row["score"], row["checks"]) for row in lines]


def plan(truths, least=2):
    return f"{truths}{least}.md"


class Session(RuleBasedStateMachine):
    runs = Bundle("runs")

    def __init__(self, space, server, clean, done):
        super().__init__()
        self.space, self.server, self.provider, self.clean, self.done = (
            space,
            server,
            server.respond,
            clean,
            done,
        )

    def new_run(self, truths):
        self.done["run"] += 1
        return Run(Path(f"runs/{self.done['run']}"), truths)

    def check(self, run, reported, least=2):
        clean = self.clean[run.truths, least]
        pairs = zip(rows(reported), rows(clean), strict=True)
        assert all(row == expected for row, expected in pairs if row[0] in ("passed", "failed"))
        run.is_complete = reported.summary.outcome != "incomplete"
        assert not run.is_complete or figures(reported) == figures(clean)
        assert run.paid.total() - len(run.paid) <= run.were_in_flight

    def calling(self, run, verb, seed, kill_at):
        self.provider.begin(run.folder, run.paid, seed, kill_at)
        reported = verb()
        if self.provider.is_killed:
            shutil.rmtree(run.folder)
            run.folder.mkdir()
            Path("left.db").rename(run.folder / "run.db")
            run.were_in_flight += 1  # the other row's
            reported = api.report(run.folder)
            self.done["kill"] += 1
        self.provider.begin(None, run.paid)
        self.check(run, reported)
        return run

    @initialize(target=runs, seed=SEEDS, kill_at=KILLS)
    def first_run(self, seed, kill_at):
        return self.run(seed, kill_at)

    @rule(target=runs, seed=SEEDS, kill_at=KILLS)
    def run(self, seed, kill_at):
        run = self.new_run("a")
        return self.calling(run, lambda: api.run(plan("a"), out=run.folder), seed, kill_at)

    @rule(run=runs, seed=SEEDS, kill_at=KILLS)
    def resume(self, run, seed, kill_at):
        self.calling(run, lambda: api.resume(run.folder), seed, kill_at)
        assert run.is_complete or (seed, kill_at) != (None, None)
        self.done["resume"] += 1

    @rule(run=runs)
    def rescore(self, run):
        before = len(self.server.requests)
        self.check(run, api.report(run.folder, plan=plan(run.truths, 4)), least=4)
        assert len(self.server.requests) == before
        self.done["rescore"] += 1

    @rule(target=runs, earlier=runs, seed=SEEDS, kill_at=KILLS)
    def relabel_the_cases(self, earlier, seed, kill_at):
        self.resume(earlier, None, None)
        run = self.new_run("b")
        self.calling(
            run, lambda: api.run(plan("b"), out=run.folder, answers_from=earlier.folder), seed, kill_at
        )
        assert not any(name == "agent" for name, _ in run.paid)
        self.done["relabel"] += 1
        return run

    @rule(run=runs, labels=st.dictionaries(st.integers(0, CASES - 1), st.integers(1, 5), min_size=1))
    def label_the_answers(self, run, labels):
        self.resume(run, None, None)
        run.labels |= labels
        twin = shutil.copytree(self.clean[run.truths, 2].folder, self.new_run("").folder)
        found = [
            api.calibrate(folder, labels=self.space.sheet([["id", "human.clarity"], *given.items()], "l.csv"))
            for folder, given in ((run.folder, labels), (twin, run.labels))
        ]
        assert found[0].checks == found[1].checks
        self.done["label"] += 1

    @rule(a=runs, b=runs)
    def compare(self, a, b):
        found = api.compare(a.folder, b.folder)
        if a.is_complete and b.is_complete:
            expected = api.compare(self.clean[a.truths, 2], self.clean[b.truths, 2])
            assert (found.rows, found.metrics) == (expected.rows, expected.metrics)
        else:
            assert found.exit_code == 3
        self.done["compare"] += 1


def test_the_numbers_are_a_clean_runs_and_no_finished_call_is_paid_for_twice(space):
    clean, done = {}, Counter()
    with ModelServer(Provider()) as server:
        for truths, least in ((truths, least) for truths in "ab" for least in (2, 4)):
            truth = {"x": "ab".index(truths), "facts": ["x", "1"]}
            cases = [{"sample_id": n, "n": n, "ground_truth": truth} for n in range(CASES)]
            space.plan(
                *METRICS,
                name=plan(truths, least),
                dataset=space.cases(cases, f"{truths}.csv"),
                agent=model(server, "agent", retries=0),
                evaluator=model(server, "judge", retries=0),
                prompt=f"{CLARITY}Pass: {least}\n{FACTS}Ask: each",
                concurrency=2,
            )
            clean[truths, least] = api.run(plan(truths, least), out=f"clean/{truths}{least}")
        # Shrinking takes minutes here, and the failing steps are printed without it.
        quick = settings(max_examples=6, stateful_step_count=7, phases=[Phase.generate])
        run_state_machine_as_test(lambda: Session(space, server, clean, done), settings=quick)
    assert set(done) == {"run", "kill", "resume", "rescore", "relabel", "label", "compare"}
