import pytest

from tests.support.judging import FACTS, plan_of, verdict_requests
from tests.support.model_server import ModelServer
from tests.support.workspace import CLARITY


def rules(column, kept, broken):
    rows = f"| kept | `output.a == 1` | {kept} |\n| broken | `output.a == 2` | {broken} |\n"
    return f"## Hard rules\n| Rule | Check | {column} |\n|-|-|-|\n{rows}"


@pytest.mark.parametrize(
    ("column", "kept", "broken", "score", "warning"),
    [
        ("Weight", "3", "", 0.75, ""),
        ("权重", "２０％", "80%", 0.2, ""),
        ("Weight", "0.5", "0", 1, ""),
        ("Weight", "0", "0", 0, ""),
        ("Weight", "high", "1", 0.5, '"high" is not a number'),
        ("Weight", "-2", "1", 0.5, '"-2" is not a number'),
        ("Wieght", "3", "1", 0.5, 'Did you mean "weight"'),
        ("Severity", "3", "1", 0.5, '"Severity" does not count'),
    ],
)
def test_a_rule_counts_by_its_weight_and_still_fails_its_row(space, column, kept, broken, score, warning):
    ran = space.recorded([{"a": 1}], [None], prompt=rules(column, kept, broken))
    assert (ran.results[0]["score"], ran.results[0]["status"]) == (pytest.approx(score), "failed")
    assert warning in ran.err and ("warning" in ran.err) == bool(warning)


def test_rubrics_and_checklists_have_a_line_for_it_which_no_judge_is_sent(space):
    with ModelServer(None) as server:
        plan_of(space, server, f"{CLARITY}**Weight:** 3\n{FACTS}权重：2")
        assert space.run().results[0]["score"] == pytest.approx((3 * 0.75 + 2 * 2 / 3) / 5)
    assert not any(word in seen.system for seen in verdict_requests(server) for word in ("Weight", "权重"))
