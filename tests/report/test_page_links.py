"""Every figure on a page leads to exactly its rows."""

import json
import re
from dataclasses import replace
from zlib import crc32

import pytest
import yaml
from playwright.sync_api import expect

from harness.core.result import Verdict
from tests.released.script import EXAMPLES, responder
from tests.report import pages
from tests.report.pages import follow_every_link, listed
from tests.report.runs import CLARITY, DOWN, moderation, plan_of, row, text_of, written
from tests.support.model_server import ModelServer
from tests.support.workspace import ROOT, model

browser, visit = pages.browser, pages.visit


def opened(links, **address):
    wanted = {name.replace("__", "."): value for name, value in address.items()}
    return next(link for link in links if link["address"] == wanted)


def says_yes_or_no(seen):
    return json.dumps({field: crc32(seen.user.encode()) % 4 > 0 for field in seen.schema["properties"]})


@pytest.mark.parametrize("name", sorted(plan.stem for plan in (ROOT / "plans").glob("*.md")))
def test_every_link_of_an_example_opens_its_figure(visit, space, name):
    space.harness("init")
    with ModelServer(responder(space.root, name) if name in EXAMPLES else says_yes_or_no) as server:
        names = yaml.safe_load((space.root / "models.yaml").read_bytes())
        space.write("models.yaml", json.dumps({each: model(server, each) for each in names}))
        plan = space.root / f"plans/{name}.md"
        plan.write_text(re.sub(r"local/\S+", "local", plan.read_text("utf-8")), "utf-8")
        ran = space.run("--repeats", 2 if name == "quickstart" else 1, plan=plan)
    links = follow_every_link(visit(space.root / ran.json["folder"] / "report.html"))
    assert {"status", "error", "against", "counted", "row_score"} <= {
        n for link in links for n in link["address"]
    }
    for link in (
        each for each in links if set(each["address"]) == {"tag", "status"} and name != "quickstart"
    ):
        failed = [
            r["id"] for r in ran.results if link["address"]["tag"] in r["tags"] and r["status"] == "failed"
        ]
        assert sorted(link["rows"]) == sorted(failed)


def test_the_rows_are_the_right_ones_and_not_only_as_many(visit, tmp_path):
    moderation(tmp_path)
    links = follow_every_link(visit(tmp_path / "report.html"))

    def ids(**address):
        return sorted(map(int, opened(links, **address)["rows"]))

    wrongly_filtered = list(range(5, 23))
    assert ids(against="Filter precision") == ids(cell__should_filter="false → true") == wrongly_filtered
    assert ids(counted="Filter precision") == list(range(1, 23))
    assert ids(missing="Score error") == ids(cell__should_filter="false → (missing)") == [47, 48, 49, 50]
    assert ids(tag="edge", status="failed") == [6, 11, 16, 21]
    assert ids(level__clarity="3") == list(range(3, 51, 3))
    assert opened(links, against="Score error")["rows"][:11] == [str(i) for i in range(4, 45, 4)]  # off by 3
    assert all(link["items"] is None for link in links)


def test_with_repeats_and_lists_the_count_line_gives_the_figure_beside_the_rows(visit, tmp_path):
    plan = plan_of(tmp_path, "Kind | `accuracy(items[id].kind)` | >= 99%", "mae(items[id].n)", repeats=2)

    def items(*kinds):
        return {"items": [{"id": i, "kind": kind, "n": i} for i, kind in enumerate(kinds)]}

    answers = [items("a", "a", "a"), items("a", "b", "b")]
    results = [row(plan, i, answers[r], items("a", "b", "b"), repeat=r) for i in range(5) for r in range(2)]
    written(tmp_path, plan, results)
    page = visit(tmp_path / "report.html")
    follow_every_link(page)
    page.click(".matrix .bad a")
    assert page.inner_text("#count") == "5 of 10 rows · 5 cases · 10 items"
    page.locator(".metrics tr", has_text="Kind").get_by_role("link", name="15").click()
    assert page.inner_text("#count") == "10 of 10 rows · 5 cases · n = 15"
    assert "A case counts once" in page.inner_text("main")


def test_a_pattern_opens_the_repeats_that_have_its_error_and_no_others(visit, tmp_path):
    plan = plan_of(tmp_path, "accuracy(ok)", repeats=2)
    answers = {(i, r): {"ok": not (i < 20 and (r == 0 or i < 3))} for i in range(60) for r in range(2)}
    results = [
        row(plan, i, None if i == 0 else answer, {"ok": True}, repeat=r, input={"short": i < 20})
        for (i, r), answer in answers.items()
    ]
    written(tmp_path, plan, results)
    found = opened(follow_every_link(visit(tmp_path / "report.html")), pattern="1")
    assert set(found["rows"]) == {f"{i} (repeat {r})" for (i, r), a in answers.items() if i and not a["ok"]}


def test_labels_cut_offs_and_stray_classes_lead_to_their_rows(visit, tmp_path):
    plan = plan_of(tmp_path, "f1(topics)", "auc(risk, truth=is_bad)", "accuracy(kind)")
    results = [
        row(
            plan,
            i,
            {"topics": ["a", f"x{i % 2}"], "risk": i % 7, "kind": f"k{i % 6}" if i % 9 else ""},
            {"topics": ["a", "b"], "is_bad": i % 3 == 0, "kind": "k0"},
        )
        for i in range(24)
    ]
    written(tmp_path, plan, results)
    links = follow_every_link(visit(tmp_path / "report.html"))
    assert len(opened(links, adds="topics · x1")["rows"]) == 12
    assert opened(links, cell__kind="k0 → (other)")["figure"] > 0
    caught = next(link for link in links if link["address"] == {"caught.risk": ">= 5"})
    assert sorted(map(int, caught["rows"])) == [6, 12]


def test_figures_that_differ_say_what_each_counts(visit, tmp_path):
    prompt = (
        "## Hard rules\n| Rule | Requirement | Check | Error |\n|---|---|---|---|\n"
        "| short | The title is short. | `len(output.title) <= 3` | TOO_LONG |\n"
    )
    plan = plan_of(
        tmp_path, "rate(short)", "accuracy(ok)", files={"judge.md": prompt}, evaluator={"prompt": "judge.md"}
    )
    answers = [*[{"title": "long", "ok": True}] * 3, {"title": "long", "ok": False}, "Prose.", DOWN]
    results = [
        row(plan, i, a, {"ok": True}, tags=("down" if a is DOWN else "up",)) for i, a in enumerate(answers)
    ]
    written(
        tmp_path,
        plan,
        [*results, row(plan, "fenced", '```json\n{"title": "a", "ok": true}\n```', {"ok": True})],
    )
    page = visit(tmp_path / "report.html", "#q=fenced")
    assert listed(page) == ["fenced"]
    assert "Score 1: its error is no part of the score" in page.inner_text("#list")
    said = " ".join(page.inner_text("main").split())
    assert "short TOO_LONG 1 of these has no TOO_LONG for it, as the answer could not be read. 5" in said
    assert "TOO_LONG alone" in said and "4 rows in all, with those that have other codes too 3" in said
    assert "down 1 not measured" in said and "0 of 0" not in said
    follow_every_link(page)


def test_a_pattern_about_some_of_a_codes_rows_says_so(visit, tmp_path):
    plan = plan_of(tmp_path, "accuracy(a)", "accuracy(b)")
    answers = [{"a": i >= 17, "b": i not in (30, 41)} for i in range(60)]
    truth = {"a": True, "b": True}
    written(tmp_path, plan, [row(plan, i, a, truth, input={"short": i < 17}) for i, a in enumerate(answers)])
    said = visit(tmp_path / "report.html").inner_text(".patterns")
    assert "17 of 17 WRONG_CHOICE rows" in said and "WRONG_CHOICE is in 19 rows in all" in said


def test_the_rows_that_judges_split_on_can_be_opened(visit, tmp_path):
    panel = {name: {"model": f"anthropic/{name}"} for name in ("first", "second")}
    plan = plan_of(
        tmp_path, "judge(clarity)", prompt=CLARITY, evaluator={"panel": panel, "prompt": "judge.md"}
    )

    def judged(i):
        verdicts = {
            j.name: Verdict({"clarity": 5 - n * (i % 2)}, "strict") for n, j in enumerate(plan.judges)
        }
        return replace(
            row(plan, i, {}), status="passed", score=1, verdict=Verdict({}, "strict"), verdicts=verdicts
        )

    written(tmp_path, plan, map(judged, range(5)))
    assert opened(follow_every_link(visit(tmp_path / "report.html")), split="clarity")["rows"] == ["1", "3"]


def test_listed_ids_are_links_and_a_sheets_words_for_true_and_false_are_kept(visit, tmp_path):
    plan = plan_of(tmp_path, "accuracy(spam)", repeats=2, language="zh")
    answers = {"flaky": (True, False), "known": (False, False), "mended": (True, True)}
    tags = {"known": ("known_failure",), "mended": ("known_failure",)}
    results = [
        row(plan, name, {"spam": said}, {"spam": "是"}, repeat=repeat, tags=tags.get(name, ()))
        for name, both in answers.items()
        for repeat, said in enumerate(both)
    ]
    written(tmp_path, plan, results)
    page = visit(tmp_path / "report.html")
    assert sorted(page.locator(".with-ids a").all_inner_texts()) == list(answers)
    assert (
        page.inner_text("main").count("结果不稳定") == text_of(tmp_path, "report.md").count("结果不稳定") == 1
    )
    assert page.locator(".matrix th").all_inner_texts()[1:] == ["是", "否", "是", "否"]
    assert opened(follow_every_link(page), cell__spam="true → false")["figure"] == 3
    page.click("#more summary")
    expect(page.locator('[id="actual.spam"] option')).to_contain_text(["是", "否"])
