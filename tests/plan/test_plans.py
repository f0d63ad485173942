import pytest

from harness.core.errors import Faults
from harness.metrics.metric import Bound
from harness.plan.load import load_plan
from harness.plan.source import PlanSource
from tests.plan.samples import PLAN, PROMPT, chinese, edited, english, with_metric
from tests.support.plan_files import faults_in, loaded


def targets(plan):
    return [(metric.measure, metric.target and metric.target.text) for metric in plan.metrics]


TARGETS = [("precision", ">= 90%"), ("band_agreement", ">= 80%"), ("judge", ">= 4"), ("rate", None)]


def test_an_english_plan_is_read(tmp_path):
    plan = loaded(tmp_path, english())
    assert (plan.title, plan.goal, plan.language) == ("618 moderation", "Keep adverts out.", "en")
    assert targets(plan) == [("format_compliance", ">= 98%"), ("field_completeness", ">= 100%"), *TARGETS]
    assert plan.errors == {"WRONG_REASON": "The cause is mistaken."}
    assert [field.name() for field in plan.required] == ["should_filter", "reason"]
    assert plan.calls_agent and plan.calls_evaluator


def test_a_chinese_plan_is_read_with_its_own_signs(tmp_path):
    plan = loaded(tmp_path, chinese())
    assert (plan.title, plan.goal, plan.language) == ("内容审核", "拦住广告。", "zh")
    assert targets(plan)[2:] == TARGETS
    assert (plan.metrics[3].field.keys, plan.metrics[3].edges) == (("总分",), (60, 80))
    assert (plan.metrics[0].name, plan.metrics[4].subject) == ("格式合规率", "表达 清晰")
    assert (plan.settings.dataset.path, plan.errors) == ("用例.xlsx", {"原因不符": "结论对，原因错。"})


@pytest.mark.parametrize("files", [english(), chinese()], ids=["en", "zh"])
@pytest.mark.parametrize(
    "saved",
    [lambda text: "\ufeff" + text, lambda text: text.replace("\n", "\r\n"), lambda text: text.rstrip()],
    ids=["bom", "crlf", "no last newline"],
)
def test_the_way_a_file_is_saved_changes_nothing(tmp_path, files, saved):
    clean = loaded(tmp_path, files)
    plan = loaded(tmp_path, {name: saved(text).encode() for name, text in files.items()})
    assert (plan.settings, plan.metrics, plan.errors) == (clean.settings, clean.metrics, clean.errors)
    assert (plan.prompt.text, plan.prompt.hash) == (clean.prompt.text, clean.prompt.hash)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("## Metrics", "## METRICS"),
        ("## Metrics", "### 2. **Metrics** (L1 to L3):"),
        ("## Metrics", "＃＃　Metrics"),
        ("`band_agreement(score, [60, 80])`", r"band\_agreement(score, \[60, 80\])"),
        ("| Measure ", "| **MEASURE** "),
        ("`precision(", "`Precision ("),
        ("`judge(clarity)`", "judge(Clarity)"),
        ("`rate(short_reason)`", r"rate(short\_reason)"),
        (">= 90%", r"\>= 90%"),
        (">= 90%", "&gt;= 90 %"),
        ("| Band ", "\n| Band "),
        ("| Band ", "<!-- | Old | `mae(x)` | <= 1 | -->\n| Band "),
        ("| Band ", "| | | |\n| Band "),
    ],
)
def test_a_table_is_read_as_people_and_their_editors_write_it(tmp_path, old, new):
    assert targets(loaded(tmp_path, english(edited(PLAN, old, new))))[2:] == TARGETS


@pytest.mark.parametrize(
    ("measure", "field", "truth"),
    [
        ("mae(items[id].score)", "items[id].score", "ground_truth.items[id].score"),
        ("mae(items[].score)", "items[].score", "ground_truth.items[].score"),
        ("accuracy(output.a.b, truth=label)", "a.b", "ground_truth.label"),
        ("mae(verdict.kept_facts, truth=metadata.n)", "verdict.kept_facts", "metadata.n"),
        ("accuracy(verdict)", "verdict", "ground_truth.verdict"),
    ],
)
def test_a_measure_pairs_a_field_with_its_truth(tmp_path, measure, field, truth):
    [metric] = [m for m in loaded(tmp_path, english(with_metric(measure))).metrics if m.name == "Extra"]
    assert (metric.field.name(), metric.truth.name()) == (field, truth)


def test_a_value_on_the_line_meets_its_target_despite_rounding():
    assert Bound.parse(">= 57%").is_met_by(57 / 100) and Bound.parse("<= 0.3").is_met_by(0.1 + 0.2)
    assert not Bound.parse("> 0.3").is_met_by(0.1 + 0.2) and not Bound.parse("100%").is_met_by(0.999)


def test_yaml_keeps_text_that_only_looks_like_another_type(tmp_path):
    typed = "{a: no, b: 007, c: 2024-01-02, d: 7}"
    plan = f"---\ndataset: a.csv\nagent:\n  http:\n    url: http://a\n    body: {typed}\n---"
    body = loaded(tmp_path, {"plan.md": plan}).settings.agent.http.body
    assert body == {"a": "no", "b": "007", "c": "2024-01-02", "d": 7}


def test_a_plan_of_checks_alone_needs_no_evaluator(tmp_path):
    plan = "---\ndataset: a.csv\nagent: {recorded: 回答}\nevaluator: {prompt: p.md}\n---"
    prompt = "## Hard rules\n| Rule | Check |\n|-|-|\n| short | `len(text) < 9` |"
    plan = loaded(tmp_path, {"plan.md": plan, "p.md": prompt})
    assert plan.has_answers and not plan.calls_agent and not plan.calls_evaluator


def test_recorded_verdicts_need_no_agent_and_l1_has_a_target_only_if_it_can_be_read(tmp_path):
    plan = """
        ---
        dataset: a.xlsx
        evaluator:
          recorded: {column: 结果, ok: "metadata.状态 == '成功'"}
        output:
          l1: {format_compliance: l1.json_ok}
        ---
        ## Metrics
        | Measure |
        |---|
        | `recall(verdict.filter.predicted, truth=should_filter)` |
    """
    plan = loaded(tmp_path, {"plan.md": plan})
    assert targets(plan) == [("format_compliance", ">= 100%"), ("field_completeness", None), ("recall", None)]
    assert plan.verdict_paths == (("filter", "predicted"), ("l1", "json_ok"))
    assert plan.recorded_ok["evaluator"].paths == {("metadata", "状态")}


def test_a_stored_source_gives_the_same_plan_after_its_files_change(tmp_path):
    plan = loaded(tmp_path, english())
    stored = plan.source.model_dump_json()
    (tmp_path / "prompts/judge.md").write_text(PROMPT + "Be kind.", encoding="utf-8")
    again = load_plan(PlanSource.model_validate_json(stored), Faults())
    assert (again.prompt.hash, again.metrics) == (plan.prompt.hash, plan.metrics)


def test_an_override_starts_at_the_current_folder_and_is_blamed_for_its_own_fault(tmp_path, monkeypatch):
    source = loaded(tmp_path / "plans", english()).source
    monkeypatch.chdir(tmp_path)
    faults = Faults()
    plan = load_plan(source.overridden({"dataset": "new.csv", "dataset.sheet": 2, "repeats": 0}), faults)
    assert plan.path(plan.settings.dataset.path) == tmp_path / "new.csv"
    assert plan.settings.dataset.sheet == "2"
    assert [fault.where for fault in faults.errors] == ["--set repeats"]


def test_a_file_in_another_encoding_is_refused_by_name(tmp_path):
    [fault] = faults_in(tmp_path, {"plan.md": chinese()["plan.md"].encode("gb18030")})
    assert fault.startswith("plan.md: this file is not UTF-8")
