"""`--tag` and `--failed`."""

import pytest

TAGS = ["edge", "Long Text", "edge, other", ""]


def ids(ran):
    return [row["id"] for row in ran.results]


def sheet(space, rows):
    space.sheet([["question", "tags", "ground_truth.a", "answer"], *rows])


@pytest.fixture
def rows(space):
    """The second and third fail. No row has an id, so each goes by its number."""
    rows = [[f"q{n}", tags, 1, f'{{"a": {int(n in (0, 3))}}}'] for n, tags in enumerate(TAGS)]
    sheet(space, rows)
    space.plan("accuracy(a)", agent={"recorded": "answer"})
    return rows


def test_any_of_the_tags_chooses_a_case_and_a_mistyped_one_is_refused(space, rows):
    ran = space.run("--tag", "edge", "--tag", "long-text", "--limit", 2)
    assert ids(ran) == ["2", "3"] and "tags were run: edge, long-text" in " ".join(ran.json["notes"])
    mistyped = space.run("--tag", "edge", "--tag", "othre")
    assert mistyped.code == 2 and 'Did you mean "other"?' in mistyped.err


def test_the_cases_that_failed_are_found_again_after_rows_have_moved(space, rows):
    whole = space.run().json
    again = space.run("--failed", "plan.md", "--tag", "edge")
    assert (
        ids(again) == ["4"]
        and again.json["provenance"]["dataset_hash"] == whole["provenance"]["dataset_hash"]
    )
    sheet(space, [["new", "", 1, "{}"], *rows])
    assert ids(space.run("--failed", whole["folder"])) == ["4", "5"]


def test_a_run_without_failures_leaves_nothing_to_run(space, rows):
    refused = space.run("--failed", space.run("--limit", 1).json["folder"])
    assert refused.code == 2 and "no case failed" in refused.err
