import json

import pytest
from PIL import Image

from harness import api
from harness.core.errors import BadInput, RunStopped
from harness.features.explain.explain import has_own_figure
from tests.report import pages
from tests.report.pages import MARKUP
from tests.report.runs import printed, sheet_of, text_of
from tests.support.judging import FACTS, by_the_words, plan_of
from tests.support.model_server import PROVIDERS, ModelServer, Say, error
from tests.support.workspace import CLARITY, model

browser, visit = pages.browser, pages.visit

PROMPT = "You moderate posts.\nFilter any post\n  shorter than 10 words."
CAUSE = {"ids": ["2", 3], "quote": "any post shorter than 10 words", "text": "Posts under 10 words are fine."}
EDIT = {"ids": ["2"], "quote": "Filter any post", "replacement": "Filter 50% ads", "text": "Length misleads."}
CODE = {"ids": ["3"], "code": "TOO_STRICT", "text": "A harmless post is filtered."}
SOUND = {"causes": [CAUSE], "edits": [EDIT], "codes": [CODE]}


class Explaining:
    """A run in which rows 2 and 3 fail, row 1 passes and row 4 has no answer."""

    def __init__(self, space):
        self.space, self.folder = space, space.root / "out"
        self.replies, self.is_down = [SOUND], True
        self.server = ModelServer(self.respond)

    def respond(self, seen):
        if seen.model == "agent":
            return error(400, "no") if "down" in seen.user and self.is_down else '{"filter": true}'
        reply = self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]
        return json.dumps(reply) if isinstance(reply, dict) else reply

    def run(self, provider="compatible", truths=(True, False, False, False), **keys):
        posts = zip(("buy now", "hi", "hello", "down"), truths, strict=False)
        self.space.cases(
            [{"id": i, "post": post, "ground_truth": {"filter": t}} for i, (post, t) in enumerate(posts, 1)]
        )
        agent = model(self.server, "agent", prompt=self.space.write("agent.md", PROMPT))
        keys = {"agent": agent, "assistant": model(self.server, "helper", provider)} | keys
        plan = self.space.plan("accuracy(filter) | >= 90%", **{k: v for k, v in keys.items() if v})
        self.space.run("--out", "out", plan=plan)
        return self

    def explain(self, *replies, **options):
        self.replies = list(replies) or self.replies
        return api.report("out", explain=True, **options)

    @property
    def asked(self):
        return [seen for seen in self.server.requests if seen.model != "agent"]


@pytest.fixture
def explaining(space):
    explaining = Explaining(space)
    with explaining.server:
        yield explaining


@pytest.mark.parametrize("provider", PROVIDERS)
def test_the_assistant_reads_the_figures_the_failed_rows_and_the_prompt(explaining, provider):
    explanation = explaining.run(provider).explain().summary.explanation
    (seen,) = explaining.asked
    data = json.loads(seen.user)
    assert [row["id"] for row in data["failed_rows"]] == ["2", "3"]
    assert data["failed_rows"][0]["why"] == ["filter is true, expected false."]
    assert (data["agent_prompt"], data["figures"]["metrics"][-1]["value"]) == (PROMPT, "33.3%")
    assert (explanation.causes[0].ids, explanation.dropped) == (("2", "3"), {})


def test_every_file_shows_it_as_model_written(explaining):
    lines = printed(explaining.run().explain()._report)
    cells = " ".join(str(cell.value) for line in sheet_of(explaining.folder, "Summary") for cell in line)
    files = (text_of(explaining.folder, name) for name in ("report.md", "report.html"))
    for shown in (" ".join(lines), cells, *files):
        for words in (
            "(model-written)",
            "by compatible/helper",
            CAUSE["text"],
            "Filter 50% ads",
            "TOO_STRICT",
        ):
            assert words in shown
    assert "1. Posts under 10 words are fine. Rows: 2, 3." in text_of(explaining.folder)


def test_a_cited_row_opens_on_the_page_and_the_models_words_stay_text(explaining, visit):
    edit = EDIT | {"replacement": f"{MARKUP}\n```\n# Mine", "text": "<i>短帖</i>不该过滤。"}
    explaining.run(language="zh").explain({"edits": [edit]})
    assert "Simplified Chinese" in explaining.asked[0].system
    assert "   ````text\n   </script>" in text_of(explaining.folder)
    page = visit(explaining.folder / "report.html")
    assert all(
        text in page.locator("section:has(.model-written)").inner_text()
        for text in (MARKUP, edit["text"], "由模型撰写")
    )
    page.locator(".cited a").click()
    assert page.locator("#detail-title").inner_text().strip() == "用例 2"


def test_a_claim_that_code_cannot_confirm_is_dropped_and_counted(explaining):
    unsound = {
        "causes": [
            *(CAUSE | {"ids": ids} for ids in ([], ["1"], ["4"], ["2", "99"])),
            CAUSE | {"quote": "Filter every post"},
            CAUSE | {"text": "It filters 67% of the posts."},
            CAUSE | {"text": None},
            "The prompt is bad.",
            CAUSE,
        ],
        "edits": [EDIT | {"quote": "Be strict."}, EDIT | {"replacement": "You failed 2 of 3 rows."}],
        "codes": [CODE | {"code": "wrong_choice"}, CODE | {"code": "two words"}],
    }
    explanation = explaining.run().explain(unsound).summary.explanation
    assert (len(explanation.causes), explanation.edits, explanation.codes) == (1, (), ())
    assert explanation.dropped == {"rows": 4, "quote": 2, "figure": 2, "form": 3, "code": 1}
    assert "12 claims were dropped: 4 did not cite only failed rows," in text_of(explaining.folder)
    assert "67%" not in text_of(explaining.folder, "summary.json")


@pytest.mark.parametrize(
    "text",
    [
        *(
            "10 rows fail.",
            "Ten of the failed rows are short.",
            "It errs in 3 of 10.",
            "It is wrong 10% of the time.",
        ),
        *("Half of the rows are short.", "Forty percent are short.", "Precision is 0.18.", "3/10 are short."),
        *(
            "有10条过短。",
            "三个用例过短。",
            "错误率为１０％。",
            "百分之三十过短。",
            "一半过短。",
            "约六成过短。",
        ),
    ],
)
def test_a_count_or_a_share_is_a_figure_even_where_its_number_is_in_the_prompt(text):
    assert has_own_figure(text, ["Filter under 10 words, on 3 grounds, or 80% ads."])


@pytest.mark.parametrize(
    "text",
    [
        *("The limit of 10 words is too low.", "Row 3 is not 80% ads.", "One of the grounds is vague."),
        *(
            "The limit is 10 in rows with a link.",
            "第3条规则要求少于 10 个词。",
            "每一条都被当成广告，一成不变。",
        ),
    ],
)
def test_a_number_of_the_prompts_own_is_no_figure(text):
    assert not has_own_figure(text, ["Filter under 10 words, on 3 grounds, or 80% ads."])


def test_a_cited_rows_id_may_name_that_row_but_not_count_anything(explaining):
    texts = (
        "Rows 2 and 3 are greetings.",
        "用例 2、3 是问候。",
        "It hits 3 posts.",
        "Three posts are short.",
        "See row 7.",
    )
    causes = [CAUSE | {"text": text} for text in texts]
    explanation = explaining.run().explain({"causes": causes}).summary.explanation
    assert tuple(claim.text for claim in explanation.causes) == texts[:2]


def test_it_is_paid_for_once_and_shown_until_the_results_change(explaining):
    first = explaining.run().explain().summary.explanation
    assert explaining.explain().summary.explanation == api.report("out").summary.explanation == first
    assert len(explaining.asked) == 1
    explaining.is_down = False
    resumed = api.resume("out").summary
    assert (resumed.explanation, len(explaining.asked)) == (None, 1)
    assert "the explanation is left out" in resumed.notes[0]
    assert explaining.explain().summary.explanation.results_hash != first.results_hash


def test_a_new_target_keeps_it_and_another_assistant_writes_its_own(explaining):
    explaining.run().explain()
    plan = explaining.space.root / "plan.md"
    plan.write_text(plan.read_text().replace("90%", "20%"))
    assert api.report("out", plan=plan).summary.explanation
    other = explaining.explain({"codes": [CODE]}, overrides={"assistant.model": "compatible/other"})
    assert (other.summary.explanation.model, other.summary.explanation.causes) == ("compatible/other", ())


def test_an_unreadable_reply_is_asked_for_again_and_thinking_is_not_read(explaining):
    thought = f"<think>{json.dumps(SOUND)}</think>Hmm."
    explained = explaining.run().explain(thought, f"```json\n{json.dumps({'codes': [CODE]})}\n```")
    assert (len(explaining.asked), explained.summary.explanation.causes) == (2, ())


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        ("No idea.", "could be read"),
        (Say('{"causes": [', cut_off=True), "token cap"),
        (error(400, "nope"), "nope"),
    ],
)
def test_a_failure_costs_no_report_and_the_next_try_is_a_new_one(explaining, reply, advice):
    before = text_of(explaining.run().folder)
    with pytest.raises(RunStopped, match=advice):
        explaining.explain(reply)
    assert text_of(explaining.folder) == before
    assert explaining.explain(SOUND).summary.explanation.causes


def test_nothing_is_called_where_nothing_failed(explaining):
    explained = explaining.run(truths=(True, True)).explain()
    assert (explaining.asked, explained.summary.explanation) == ([], None)
    assert "nothing to explain" in explained.warnings[0].message


def test_a_run_whose_plan_is_gone_is_explained_by_the_assistant_that_it_named(explaining):
    (explaining.run().space.root / "plan.md").unlink()
    ran = explaining.space.harness("report", "out", "--explain", "--json")
    assert (ran.code, ran.json["explanation"]["model"]) == (3, "compatible/helper")


def test_a_plan_without_a_model_is_told_what_to_add_and_adding_it_is_enough(explaining):
    with pytest.raises(BadInput, match=r"Add assistant\.model"):
        explaining.run(assistant=None).explain()
    explaining.space.plan(agent={"recorded": "answer"}, assistant=model(explaining.server, "helper"))
    assert explaining.explain().summary.explanation.edits


def test_a_large_run_is_sampled_with_its_rare_error_and_no_prompt_gets_no_edit(explaining):
    answers = [*[{"x": 2, "note": "长" * 5_000}] * 60, "not JSON"]
    assistant = model(explaining.server, "helper")
    ran = explaining.space.recorded(answers, [{"x": 1}] * 61, "accuracy(x)", assistant=assistant)
    explaining.replies = [{"edits": [EDIT | {"quote": ""}]}]
    assert api.report(ran.json["folder"], explain=True).summary.explanation.dropped == {"quote": 1}
    (seen,) = explaining.asked
    assert "61" in [row["id"] for row in json.loads(seen.user)["failed_rows"]]
    assert len(seen.user) < 30_000


def test_the_assistant_reads_rubrics_checklists_and_passed_rows_and_may_quote_a_level(space):
    def respond(seen):
        return (
            json.dumps({"causes": [{"ids": ["2"], "text": "It is short of 60 words."}]})
            if seen.model == "helper"
            else by_the_words(seen)
        )

    with ModelServer(None) as server:
        prompt = f"{CLARITY.replace('Plain.', 'It has 60 words.')}{FACTS}"
        space.run("--out", "out", plan=plan_of(space, server, prompt, judge=respond))
        explained = api.report("out", explain=True, overrides={"assistant": model(server, "helper")})
    data = json.loads(server.requests[-1].user)
    assert data["rubrics"]["clarity"]["levels"]["2"] == "Vague."
    assert data["checklists"]["facts_kept"]["question"] == "Does the answer state this fact, in any words?"
    assert [row["answer"] for row in data["passed_rows"]] == ["red big", "nothing", "unlabelled"]
    assert explained.summary.explanation.causes


@pytest.mark.parametrize("takes_pictures", [True, False])
def test_a_few_of_the_failed_rows_pictures_are_shown_to_a_model_that_takes_them(space, takes_pictures):
    def respond(seen):
        return (
            error(400, "text only")
            if "image_url" in str(seen.body) and not takes_pictures
            else '{"causes": []}'
        )

    for n in range(9):
        Image.new("RGB", (1, 1), (n, 0, 0)).save(f"{n}.png")
    space.cases(
        [{"id": n, "photo": f"{n}.png", "ground_truth": {"n": n}} for n in range(9)], answer=['{"n": 0}'] * 9
    )
    with ModelServer(respond) as server:
        keys = {"dataset": {"path": "cases.xlsx", "images": ["photo"]}, "assistant": model(server, "helper")}
        space.run("--out", "out", plan=space.plan("accuracy(n)", agent={"recorded": "answer"}, **keys))
        assert all(api.report("out", explain=True).summary.explanation for _ in range(2))
    counts = [str(seen.body).count("data:image/png") for seen in server.requests]
    assert (counts[0], counts.count(0)) == (6, not takes_pictures) and server.requests[-1].schema
    assert len(counts) == 1 or counts[-1] == 0
    assert json.loads(server.requests[0].user)["pictures"][0] == {"id": "1", "file": "1.png"}
