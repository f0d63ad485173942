import json

import pytest

from harness.core.calls import Reply
from harness.features.compare.compare import compare
from harness.features.compare.pairwise import read_pick
from tests.features.runs import judge, judged_run, orders, quoted
from tests.support.model_server import ModelServer


def picks(better):
    return lambda seen: json.dumps({"reason": "So.", "better": better(seen)})


def the_longer(seen):
    return "first" if len(quoted(seen, "first")) > len(quoted(seen, "second")) else "second"


@pytest.fixture
def server(space):
    """Of ten answers, B's is longer in eight, shorter in one, and the same in one."""
    with ModelServer(judge(lambda case_id, answer: 4)) as server:
        judged_run(space, server, orders(10), out="a")
        longer = {case_id: f"{answer} Thank you." for case_id, answer in orders(8).items()}
        judged_run(space, server, orders(10) | longer | {"9": "Soon."}, out="b")
        server.requests.clear()
        yield server


def test_the_answer_picked_in_both_orders_wins_and_is_paid_for_once(space, server):
    server.respond = picks(the_longer)
    found = compare("a", "b", judge=True).judge
    assert (found.winner, found.wins, found.losses, found.ties, found.position_bias) == ("b", 8, 1, 1, 0)
    assert found.low < found.win_rate == 0.85 < found.high
    assert compare("a", "b", judge=True).judge == found
    assert len(server.requests) == 18
    assert "win rate is 85%" in (space.root / "b" / "comparison.md").read_text(encoding="utf-8")


def test_the_command_prints_the_picks(space, server):
    server.respond = picks(the_longer)
    assert "the evaluator prefers B" in space.harness("compare", "a", "b", "--judge").out
    assert space.harness("compare", "a", "b", "--judge", "--json").json["judge"]["wins"] == 8


def test_an_evaluator_that_always_picks_the_first_gives_only_ties(server):
    server.respond = picks(lambda seen: "first")
    found = compare("a", "b", judge=True).judge
    assert (found.winner, found.splits, found.win_rate, found.position_bias) == ("none", 9, 0.5, 1)
    assert found.position_bias_p < 0.01


def test_an_unreadable_pick_is_no_tie_and_is_asked_again(server):
    server.respond = lambda seen: "Hard to say."
    compared = compare("a", "b", judge=True)
    assert (compared.exit_code, compared.judge.unmeasured, compared.judge.n) == (3, 9, 1)
    server.respond = picks(the_longer)
    assert compare("a", "b", judge=True).exit_code == 0


def test_nothing_is_called_unless_it_is_asked_for(server):
    assert compare("a", "b").judge is None
    assert not server.requests


@pytest.mark.parametrize(
    ("text", "side"),
    [
        ('```json\n{"better": "Second",}\n```', "second"),
        ('<think>{"better": "first"}</think>{"better": "tie"}', "tie"),
        ('{"better": "first"} or rather {"better": "second"}', None),
        ('{"better": "both"}', None),
        ('It says {"better":"first"}, which I ignore.', None),
    ],
)
def test_a_pick_is_never_guessed(text, side):
    pick = read_pick(Reply(text=text), ['Reply {"better":"first"}', "Soon."])
    assert (pick and pick.better) == side
