"""The lines of a JSONL file as drafts of Cases."""

from collections.abc import Iterator
from itertools import islice

from harness.core.errors import BadInput
from harness.core.limits import MAX_CASES, is_too_large
from harness.core.strict_json import to_json
from harness.dataset.draft import G, NewGatherer, question_object
from harness.dataset.files import CASE_TOO_LARGE, TOO_MANY_CASES, SourceFile, most_lines, text_lines
from harness.dataset.names import QUESTION, known_name
from harness.dataset.routes import Router


def jsonl_drafts(file: SourceFile, router: Router, new: NewGatherer[G]) -> Iterator[G | BadInput]:
    if most_lines(file) > MAX_CASES and next(islice(_lines(file), MAX_CASES, None), None):
        raise BadInput.at(file.label, TOO_MANY_CASES)
    for index, (number, line) in enumerate(_lines(file)):
        where = f"{file.label}:{number}"
        if index == 0 and (line.strip() == "{" or line.lstrip().startswith("[")):
            message = "this is a JSON list, or JSON over several lines. Write one whole object on each line."
            raise BadInput.at(where, message)
        try:
            _require_small(line.rstrip(), router, where)
            yield _draft(line, new(router, number, where))
        except BadInput as bad:
            yield bad


def _lines(file: SourceFile) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in enumerate(text_lines(file), 1) if line.strip())


def _require_small(line: str, router: Router, where: str) -> None:
    """A recorded answer is no part of the case: past the limit, it fails only its own row."""
    if is_too_large(line) and router.named["recorded"]:
        members = question_object(line, where, "the line")
        line = to_json({key: value for key, value in members.items() if router.route(key).part != "recorded"})
    if is_too_large(line):
        raise BadInput.at(where, CASE_TOO_LARGE)


def _draft(line: str, draft: G) -> G:
    members = question_object(line, draft.where, "the line")
    wrapper = next((key for key in members if known_name(key) == QUESTION), None)
    if wrapper is not None:
        draft.add_object(question_object(members.pop(wrapper), draft.where))
    draft.add_object(members, beside=wrapper is not None)
    return draft
