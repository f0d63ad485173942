"""A plan's functions and its embedder: their results are journalled, and only a named plan runs code."""

import shutil
from pathlib import Path

import pytest

from harness import api
from tests.checks.test_unmeasured import rules
from tests.support.model_server import ModelServer, Raw, error
from tests.support.workspace import CLARITY, model

SCORERS = """
    import asyncio, time
    from statistics import mean

    PASSWORD = "kept-out-of-the-run"

    def doubled(n, times=2):
        open("calls.txt", "a").write(".")
        return n * times

    async def spelt(n):
        await asyncio.sleep(0)
        return str(n)

    def risky(n):
        return [lambda: True, lambda: 1 / 0, lambda: time.sleep(99), lambda: float("nan")][n]()

    def _private(n):
        return True
"""
WRITES = "open('ran.txt', 'w')\ndef doubled(n, times=2):\n    return n * times\n"
DOUBLED = rules("doubled(output.n) == ground_truth.n")


@pytest.fixture(autouse=True)
def scorers(space, monkeypatch):
    monkeypatch.setenv("HARNESS_CACHE", str(space.root / "cache"))
    space.write("scorers.py", SCORERS)


def run_of(space, prompt=DOUBLED, answers=(1, 3), **keys):
    keys = {"functions": "scorers.py", "concurrency": 1, "prompt": prompt, **keys}
    return space.recorded([{"n": n} for n in answers], [{"n": 2}] * len(answers), "rate(r0)", **keys)


def statuses(run):
    return [row["status"] for row in api.report(run).results().to_dict("records")]


def test_sync_and_async_functions_are_called_once_each_and_count_as_no_model_call(space):
    ran = run_of(space, rules("spelt(doubled(output.n, times=2)) == '2' and doubled(output.n, times=2) > 0"))
    assert ran.value("rate(r0)") == 0.5 and Path("calls.txt").read_text() == ".."
    assert ran.json["usage"]["evaluator"]["calls"] == 0
    assert ran.json["provenance"]["functions_hash"] in ran.file("report.md")
    assert b"kept-out-of-the-run" not in Path(ran.json["folder"], "run.db").read_bytes()


def test_an_exception_a_hang_and_a_nan_are_the_evaluators_errors_and_a_missing_field_the_agents(space):
    space.cases([{"id": n} for n in range(5)], answer=['{"n": 0}', '{"n": 1}', '{"n": 2}', '{"n": 3}', "{}"])
    keys = {"agent": {"recorded": "answer"}, "functions": {"path": "scorers.py", "timeout": 2}}
    rows = space.run(plan=space.plan(prompt=rules("risky(output.n)"), concurrency=1, **keys)).results
    assert [row["status"] for row in rows] == ["passed", *["evaluator_error"] * 3, "failed"]
    assert (
        "scorers.py:16: ZeroDivisionError" in rows[1]["why"][0] and "functions.timeout" in rows[2]["why"][0]
    )


@pytest.mark.parametrize("name", ["_private", "doubeld", "time"])
def test_only_the_files_own_public_functions_can_be_called(space, name):
    assert f'there is no function "{name}"' in run_of(space, rules(f"{name}(output.n)")).err


def test_a_file_that_cannot_be_imported_stops_the_run_before_any_call(space):
    space.write("scorers.py", "import nothing_of_this_name\n" + WRITES)
    ran = run_of(space)
    assert ran.code == 2 and "scorers.py cannot be loaded: scorers.py:1: ModuleNotFoundError" in ran.err


def test_a_case_cannot_call_the_plans_functions(space):
    prompt = rules("holds(ground_truth.checks)")
    ran = space.recorded([1], [{"checks": ["doubled(output)"]}], functions="scorers.py", prompt=prompt)
    assert 'no function "doubled"' in ran.results[0]["why"][0] and not Path("calls.txt").exists()


def test_a_when_cannot_call_them(space):
    prompt = "## Hard rules\n| Rule | Check | When |\n|-|-|-|\n| r0 | `true` | `doubled(output.n)` |"
    assert "only the Check of a rule can call" in run_of(space, prompt).err


def test_reading_a_run_executes_nothing_though_its_file_now_writes_one(space):
    first, second = run_of(space).json["folder"], run_of(space).json["folder"]
    space.write("scorers.py", WRITES)
    assert space.harness("report", first, "--json").value("rate(r0)") == 0.5
    assert [row["id"] for row in api.show(first)] == ["2"]
    assert api.compare(first, second).rows.compared == 2
    assert space.harness("check", "plan.md").code == 0
    assert "functions are not called" in space.harness("resume", first).err
    for named in ("plan.md", first):
        space.harness("report", named, "--set", "functions=scorers.py")
    assert not Path("ran.txt").exists()


def test_a_result_of_other_code_is_not_used_until_the_plan_is_named(space):
    first = run_of(space).json["folder"]
    space.write("scorers.py", WRITES.replace("n * times", "2"))
    second = run_of(space).json["folder"]
    Path("ran.txt").unlink()
    comparison = api.compare(first, second)
    assert comparison.exit_code == 3 and not Path("ran.txt").exists()
    assert f"harness report {comparison.a} --plan plan.md" in comparison.alerts[0]
    assert space.harness("report", first, "--plan", "plan.md", "--json").value("rate(r0)") == 1
    assert api.compare(first, second).rows.compared == 2
    assert statuses(first) == ["passed", "failed"]


def test_resume_goes_on_with_the_functions_only_where_the_run_was_made_or_the_plan_is_named(space):
    space.write("scorers.py", "def doubled(n):\n    return n * int(open('factor.txt').read())\n")
    folder = run_of(space).json["folder"]
    space.write("factor.txt", "2")
    assert statuses(api.resume(shutil.copytree(folder, "theirs"))) == ["evaluator_error"] * 2
    assert statuses(api.resume(folder)) == ["passed", "failed"]
    space.write("scorers.py", "def doubled(n):\n    return 2\n")
    assert statuses(api.resume("plan.md")) == ["passed", "passed"]


def test_a_result_voids_no_verdict_and_an_audit_runs_no_function(space):
    with ModelServer(lambda seen: '{"clarity": 4}') as server:
        prompt = "---\nmode: direct\n---\n" + rules("doubled(verdict.clarity) == 8") + CLARITY
        ran = run_of(space, prompt, evaluator=model(server, "judge"))
        assert ran.value("rate(r0)") == 1 and len(server.requests) == 2
        api.audit(ran.json["folder"], sample=1)
    assert Path("calls.txt").read_text() == ".."


VECTORS = {"cat": [1, 0], "kitten": [3, 4], "car": [0, 2]}


def embeddings(seen):
    if "overlong" in seen.body["input"]:
        return error(400, "maximum context length is 8192 tokens")
    data = [{"embedding": VECTORS[text]} for text in seen.body["input"]]
    return Raw(200, {"data": data, "usage": {"prompt_tokens": 1000 * len(data)}})


def similarities(space, answers, reference, **keys):
    prompt, truths = rules("similarity(text, ground_truth.text)"), [{"text": reference}] * len(answers)
    return space.recorded(answers, truths, "mean(r0)", prompt=prompt, output={"format": "text"}, **keys)


def test_the_embedder_is_paid_once_for_each_text_and_never_for_a_report(space):
    with ModelServer(embeddings) as server:
        keys = model(
            server, "e", price={"input": 1, "output": 0}, params={"dimensions": 2, "api_key": "k" * 30}
        )
        space.write("models.yaml", f"small: {keys}")
        ran = similarities(space, ["kitten", "car", "overlong"], "cat", embedder="small", concurrency=1)
        assert [seen.body["input"] for seen in server.requests] == [["cat", "kitten"], ["car"], ["overlong"]]
        assert server.requests[0].body["dimensions"] == 2
        again = space.run("--set", "reuse=true")
        assert (again.json["reused"]["calls"], len(server.requests)) == (2, 4)  # the failure is tried again
    assert [ran.metric("mean(r0)")[key] for key in ("value", "n", "missing")] == [0.3, 2, 1]
    assert ran.results[2]["status"] == "evaluator_error" and ran.json["cost"] == pytest.approx(0.003)
    assert space.harness("report", ran.json["folder"], "--json").value("mean(r0)") == 0.3
    other = space.harness("report", ran.json["folder"], "--set", "embedder=openai/other", "--json")
    assert other.value("mean(r0)") is None and "--plan plan.md" in other.results[0]["why"][0]


def test_a_row_makes_only_so_many_calls(space, monkeypatch):
    monkeypatch.setattr("harness.run.scorers.MOST_CALLS", 3)
    ran = run_of(space, rules("all(doubled(n + 1) for n in range(output.n))"), answers=(3, 9))
    assert [row["status"] for row in ran.results] == ["passed", "evaluator_error"]
    assert len(Path("calls.txt").read_text()) == 6


@pytest.mark.embedded
def test_the_embedded_model_matches_meanings_across_languages_and_reads_a_long_text_whole(space):
    filler = "The weather report follows the news at nine. " * 20
    answers = ["一只猫坐在垫子上。", "股市今天大跌。", filler, filler + "A cat is sitting on the mat. " * 20]
    ran = similarities(space, answers, "A cat is sitting on the mat.")
    same, other, without, within = (row["checks"]["r0"] for row in ran.results)
    assert same > 0.8 and other < 0.2 and within > without + 0.2


def test_resuming_by_plan_keeps_a_file_that_the_run_was_given_in_its_place(space):
    space.write("other.py", "def doubled(n):\n    return 2\n")
    run_of(space)
    space.run("--set", "functions=other.py")
    assert statuses(api.resume("plan.md")) == ["passed", "passed"]


def test_the_advice_for_a_failed_function_is_not_to_simplify_its_check(space):
    functions = space.write("broken.py", "def ok(text): raise KeyError(text)")
    prompt = "## Hard rules\n| Rule | Check |\n|-|-|\n| runs | `ok(text)` |\n"
    report = space.recorded(["{}"], [None], prompt=prompt, functions=functions).file("report.md")
    assert "SCORER_FAILED in 1 row" in report and "What to do: Put right what the message names" in report
