"""What the evaluator made of two runs' answers side by side: over all, and for each case."""

from collections.abc import Iterator
from typing import Any

from harness.features.compare.comparison import JudgedPairs
from harness.features.compare.lists import id_list
from harness.metrics.paired import LEVEL
from harness.report.blocks import Block, Text, bullets
from harness.report.text import p_value, percent, printable
from harness.report.words import Words

PICKS = ("a", "b", "split", "even", "identical", "unmeasured")


def preference(found: JudgedPairs | None, words: Words) -> str:
    if not (found and found.n):
        return ""
    return words(f"compare.judge.{found.winner}", wins=found.wins, losses=found.losses)


def preference_blocks(found: JudgedPairs, words: Words, has_repeats: bool) -> Iterator[Block]:
    if found.win_rate is not None and found.low is not None and found.high is not None:
        facts = found.model_dump(include={"wins", "losses", "ties"}) | {"p": p_value(found.p, "= ")}
        facts |= {name: percent(getattr(found, name)) for name in ("win_rate", "low", "high")}
        yield Text(words("compare.judge.rate", **facts), is_bullet=True)
    if found.position_bias is not None:
        bias, p = f"{found.position_bias * 100:+z.0f}", p_value(found.position_bias_p, "= ")
        is_swayed = found.position_bias_p < LEVEL
        said = [words("compare.judge.position", bias=bias, p=p), words("compare.judge.swayed") * is_swayed]
        yield Text(words.sentences(said), "warning" if is_swayed else "plain", is_bullet=True)
    ids: dict[str, list[str]] = {pick: [] for pick in PICKS}
    for case in found.decided:
        ids[case.better].append(case.id)
    for other in found.undecided:
        ids[other.why].append(other.id)
    for pick in PICKS:
        yield from id_list(words(f"compare.judge.cases.{pick}"), ids[pick], {"pick": pick}, words)
    yield from bullets([found.problem or "", words("compare.judge.first_repeat") * has_repeats], "remark")


def picks_by_case(found: JudgedPairs | None, words: Words, has_repeats: bool) -> dict[str, dict[str, Any]]:
    """For the page's rows."""
    if not found:
        return {}
    note = {"note": words("compare.judge.first_repeat")} if has_repeats else {}
    picks = {
        case.id: {"status": case.better, "lines": [[words("column.why"), printable(case.reason)]], **note}
        for case in found.decided
    }
    for case in found.undecided:
        lines = [
            [
                words("compare.judge.shown_first", side=side),
                words.labelled(words(f"compare.judge.picked.{pick.better}"), printable(pick.reason)),
            ]
            for side, pick in (("A", case.a_first), ("B", case.b_first))
            if pick
        ]
        picks[case.id] = {"status": case.why, "lines": lines, **note}
    return picks
