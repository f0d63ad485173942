"""Intervals where 5% of the answers are far off."""

import numpy as np
import pytest

from benchmarks.intervals import score
from tests.metrics.rows import of_pairs


def test_pearsons_interval_allows_for_a_wild_answer_that_was_not_drawn():
    rng = np.random.default_rng(0)

    def measured(size):
        return of_pairs(
            "pearson(f)",
            *zip(*(score("outliers", rng.normal(), rng.random()) for _ in range(size)), strict=True),
        )

    truth = measured(3000).value
    assert sum(each.low <= truth <= each.high for each in map(measured, [20] * 100)) >= 90


@pytest.mark.parametrize(("cases", "is_marked"), [(20, True), (60, False)])
def test_the_interval_of_a_mean_error_on_few_cases_is_marked_in_every_output(space, cases, is_marked):
    ran = space.recorded([{"x": n + n % 3} for n in range(cases)], [{"x": n} for n in range(cases)], "mae(x)")
    assert ran.metric("mae(x)").get("unreliable", False) == is_marked
    for output in (
        ran.file("report.md"),
        ran.file("report.html"),
        space.harness("report", ran.json["folder"]).out,
    ):
        assert ("(unreliable)" in output and "rare" in output) == is_marked
