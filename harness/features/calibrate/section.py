"""What `harness calibrate` says."""

from collections.abc import Callable, Iterator
from functools import partial

from harness.core.text import shorten
from harness.features.calibrate.calibration import Agreement, Calibration
from harness.features.calibrate.reviews import UNNAMED
from harness.features.calibrate.sheet import level_names, measuring_words
from harness.plan.plan import Plan
from harness.report.blocks import Block, Cell, Group, Table, Text
from harness.report.summary import People
from harness.report.text import as_argument, number, percent
from harness.report.words import Words

_MOST_LEVELS = 11
_MOST_DISAGREEMENTS = 5


def calibration_blocks(plan: Plan, found: Calibration, reviewer: str | None = None) -> Iterator[Block]:
    words = measuring_words(plan.language)
    if found.sheet:
        command = f"harness calibrate {as_argument(found.folder)} --labels {as_argument(found.sheet)}"
        command += f" --reviewer {as_argument(reviewer)}" if reviewer else ""
        yield Text(
            f"{words('labels.written', n=len(found.sampled), file=found.sheet)}\n\n  {command}", "path"
        )
        return
    if found.reviewers not in ((), (UNNAMED,)):
        yield Text(words.labelled(words("calibrate.reviewers"), words.listed(found.reviewers)))
    for name in plan.prompt.judged_names:
        check, doubtful = found.checks.get(name), found.doubtful.get(name)
        blocks: list[Block] = list(check_tables(plan, name, check, words)) if check else []
        if check and check.people and check.people.unsettled:
            blocks.insert(1, Text(words("reliability.unsettled", n=check.people.unsettled), "remark"))
        if doubtful:
            blocks.append(Text(words("calibrate.doubtful", n=doubtful.n, share=percent(doubtful.agreement))))
        yield Group(name, blocks or [Text(words("calibrate.unlabelled"))])
    yield Text(words("calibrate.random"), "remark")


def label_text(plan: Plan, name: str, level: float, words: Words) -> str:
    if any(checklist.name == name for checklist in plan.prompt.checklists):
        return percent(level)
    if any(rubric.name == name for rubric in plan.prompt.rubrics):
        return number(level, 2)
    return level_names(plan, name, words)[int(level)] if level in (0, 1) else words("calibrate.split")


def check_tables(plan: Plan, name: str, check: Agreement, words: Words) -> Iterator[Table]:
    """The figures, the confusion matrix, a panel's members, and the rows furthest apart."""
    is_level = any(rubric.name == name for rubric in plan.prompt.rubrics)
    named = partial(label_text, plan, name, words=words)
    yield _figures(check, words, is_rule=not is_level)
    if len(names := list(map(named, check.confusion.levels))) <= _MOST_LEVELS:
        rows = zip(names, check.confusion.counts, strict=True)
        yield Table(
            [words("calibrate.axes"), *names], [[level, *map(_count, counts)] for level, counts in rows]
        )
    ranked: list[list[Cell | str]] = [
        [
            m.name,
            *(
                Cell(text, is_figure=True)
                for text in (
                    percent(m.agreement),
                    _plain(m.kappa, words),
                    _plain(m.spearman, words),
                    number(m.bias, 2) if is_level else percent(m.bias),
                )
            ),
        ]
        for m in check.members
    ]
    yield Table(
        [words(f"calibrate.{key}") for key in ("members", "agreement", "kappa", "spearman", "bias")], ranked
    )
    worst = [
        [row.id, named(row.human), named(row.evaluator), shorten(row.reason, 200)]
        for row in check.disagreements[:_MOST_DISAGREEMENTS]
    ]
    yield Table([words(f"calibrate.{key}") for key in ("worst", "human", "judge", "why")], worst)


def _figures(check: Agreement, words: Words, *, is_rule: bool) -> Table:
    def mean(value: float) -> str:
        return percent(value) if is_rule else number(value, 2)

    agreement = words("range", low=percent(check.agreement_low or 0), high=percent(check.agreement_high or 0))
    rows = [
        ("n", f"{check.n:,}", ""),
        ("agreement", percent(check.agreement), agreement),
        ("kappa", _plain(check.kappa, words), ""),
        ("spearman", _plain(check.spearman, words), ""),
        ("bias", "+" * (check.bias > 0) + mean(check.bias), ""),
        ("evaluator_mean", mean(check.evaluator_mean), ""),
    ]

    def estimated(key: str, shown: Callable[[float], str]) -> tuple[str, str, str]:
        if not (each := getattr(check, key)):
            return key, words("no_data"), words("calibrate.few")
        return key, shown(each.value), words("range", low=shown(each.low), high=shown(each.high))

    rows += [estimated("labels_alone", mean), estimated("corrected", mean)]
    if check.evaluator_rate is not None:
        rows += [("evaluator_rate", percent(check.evaluator_rate), ""), estimated("corrected_rate", percent)]
    rows += _among_people(check.people, words)
    return Table(
        ["", words("column.value"), words("column.interval")],
        [[words(f"calibrate.{key}"), Cell(value, is_figure=True), interval] for key, value, interval in rows],
    )


def _among_people(people: People | None, words: Words) -> Iterator[tuple[str, str, str]]:
    if people:
        low, high = (_plain(each, words) for each in (people.alpha_low, people.alpha_high))
        interval = "" if people.alpha_low is None else words("range", low=low, high=high)
        yield "people_n", f"{people.n:,}", ""
        yield "people_agreement", percent(people.agreement), ""
        yield "alpha", _plain(people.alpha, words), interval


def _count(rows: float) -> Cell | int:
    return int(rows) if rows % 1 == 0 else Cell(f"{round(rows, 2):g}", is_figure=True)


def _plain(value: float | None, words: Words) -> str:
    return words("no_data") if value is None else number(value, 2)
