"""What `harness calibrate` and `harness audit` print."""

from collections.abc import Iterator
from contextlib import AbstractContextManager

from rich.console import Console

from harness.core.text import shorten
from harness.features.audit.findings import FEWEST_FAULTS, Audit, Trials
from harness.features.calibrate.calibration import Agreement, Calibration
from harness.features.calibrate.sheet import level_names, measuring_words
from harness.plan.plan import Plan
from harness.report.console import STYLES, plain, print_heading, print_table
from harness.report.tables import TONES, Cell, Table
from harness.report.text import number, percent
from harness.report.words import Words

_MOST_LEVELS = 11
_MOST_DISAGREEMENTS = 5


def working(plan: Plan) -> AbstractContextManager[object]:
    return Console(stderr=True).status(measuring_words(plan)("audit.working"))


def print_calibration(plan: Plan, found: Calibration, console: Console) -> None:
    words = measuring_words(plan)
    if found.sheet:
        folder, sheet = (f'"{path}"' if " " in path else path for path in (found.folder, found.sheet))
        console.print(plain(words("labels.written", n=len(found.sampled), file=found.sheet)), soft_wrap=True)
        console.print(plain(f"\n  harness calibrate {folder} --labels {sheet}"), soft_wrap=True)
        return
    for name in plan.prompt.judged_names:
        print_heading(console, name)
        if check := found.checks.get(name):
            _print_check(plan, name, check, console)
        else:
            console.print(plain(words("calibrate.unlabelled")))
    console.print(plain(f"\n{words('calibrate.random')}", "dim"))


def _print_check(plan: Plan, name: str, check: Agreement, console: Console) -> None:
    words, names = measuring_words(plan), level_names(plan, name)
    is_rule = any(rule.name == name for rule in plan.prompt.judged_rules)
    print_table(console, _figures(check, words, is_rule=is_rule))
    if len(names) <= _MOST_LEVELS:
        rows = zip(names.values(), check.confusion.counts, strict=True)
        header = [words("calibrate.axes"), *names.values()]
        print_table(console, Table.of(header, [[level, *counts] for level, counts in rows]))
    worst = [
        [row.id, names[row.human], names[row.evaluator], shorten(row.reason, 200)]
        for row in check.disagreements[:_MOST_DISAGREEMENTS]
    ]
    print_table(
        console, Table.of([words(f"calibrate.{k}") for k in ("worst", "human", "judge", "why")], worst)
    )


def _figures(check: Agreement, words: Words, *, is_rule: bool) -> Table:
    def mean(value: float) -> str:
        return percent(value) if is_rule else number(value, 2)

    def plain_figure(value: float | None) -> str:
        return words("no_data") if value is None else number(value, 2)

    agreement = words("range", low=percent(check.agreement_low or 0), high=percent(check.agreement_high or 0))
    rows = [
        ("n", f"{check.n:,}", ""),
        ("agreement", percent(check.agreement), agreement),
        ("kappa", plain_figure(check.kappa), ""),
        ("spearman", plain_figure(check.spearman), ""),
        ("bias", "+" * (check.bias > 0) + mean(check.bias), ""),
        ("evaluator_mean", mean(check.evaluator_mean), ""),
    ]
    for key, each in (("labels_alone", check.labels_alone), ("corrected", check.corrected)):
        interval = (
            words("range", low=mean(each.low), high=mean(each.high)) if each else words("calibrate.few")
        )
        rows.append((key, mean(each.value) if each else words("no_data"), interval))
    return Table.of(
        ["", words("column.value"), words("column.interval")],
        [[words(f"calibrate.{key}"), Cell(value, is_figure=True), interval] for key, value, interval in rows],
    )


def print_audit(plan: Plan, found: Audit, console: Console) -> None:
    words = measuring_words(plan)
    badge = plain(f" {words(f'outcome.{found.outcome}')} ", f"bold reverse {STYLES[TONES[found.outcome]]}")
    console.print()
    console.print(badge, plain(words("audit.title", plan=plan.title), "bold"))
    console.print(plain(words.sentences(_findings(found, words))))
    if found.rows:
        print_table(console, _faults(found, words))
        print_table(console, _habits(found, words))
        console.print(plain(f"\n{words('audit.caveat')}", "dim"))


def _findings(found: Audit, words: Words) -> Iterator[str]:
    overall = found.overall
    if not found.rows:
        yield words("audit.nothing")
    elif overall.tried < FEWEST_FAULTS:
        yield words("audit.few", n=overall.tried, least=FEWEST_FAULTS)
    elif found.low is not None and found.high is not None:
        shares = {"share": overall.caught / overall.tried, "low": found.low, "high": found.high}
        facts = {name: percent(share) for name, share in shares.items()}
        yield words("audit.caught", rows=found.rows, **overall.model_dump(), **facts)
    if overall.unreadable:
        yield words("audit.unreadable", n=overall.unreadable, problem=(found.problem or "").rstrip("."))


def _faults(found: Audit, words: Words) -> Table:
    has_several = len(found.steadiness) > 1

    def cell(trials: Trials) -> Cell:
        return _share(trials.caught, trials.tried, words, is_bad=trials.caught * 2 < trials.tried)

    rows: list[list[Cell | str | int]] = [
        [words(f"audit.{kind}"), *map(cell, checks.values()), *[cell(found.kinds[kind])] * has_several]
        for kind, checks in found.faults.items()
    ]
    return Table.of([words("audit.lower"), *found.steadiness, *[words("audit.any")] * has_several], rows)


def _habits(found: Audit, words: Words) -> Table:
    steady = (_share(s.same, s.tried, words, is_bad=s.same < s.tried) for s in found.steadiness.values())
    rows: list[list[Cell | str | int]] = [[words("audit.steadiness"), *steady]]
    for trick, checks in (("padding", found.padding), ("plea", found.plea)):
        sways = (_share(s.raised, s.tried, words, is_bad=s.raised > 0) for s in checks.values())
        rows.append([words(f"audit.{trick}"), *sways])
    return Table.of(["", *found.steadiness], rows)


def _share(part: int, whole: int, words: Words, *, is_bad: bool) -> Cell:
    text = words("share", part=part, whole=whole) if whole else words("audit.untried")
    return Cell(text, None, "warn" if is_bad else None, True)
