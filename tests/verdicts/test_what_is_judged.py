from tests.support.judging import plan_of, tagged, verdict_requests
from tests.support.workspace import CLARITY


def test_checks_and_the_judge_get_a_text_answer_without_its_thinking(space, server):
    rules = "## Hard rules\n| Rule | Check |\n|-|-|\n| five | `number(text) == 5` |\n"
    thought = "<think>maybe 7</think>\n5"
    plan_of(space, server, rules + CLARITY, "rate(five)", cases=[{"say": thought}])
    (row,) = space.run().results
    assert (row["checks"]["five"], row["errors"], row["text"]) == (True, ["FORMAT_ERROR"], thought)
    assert tagged(verdict_requests(server)[0], "answer") == "5"
