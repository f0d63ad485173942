"""A reviewer gives a name, and works through a queue."""

from collections.abc import Callable, Sequence
from itertools import count

from aiohttp import web
from aiohttp.typedefs import Handler

from harness.core.errors import HarnessError
from harness.core.language import msg
from harness.core.result import Result
from harness.features.calibrate.calibration import beside_labels
from harness.features.calibrate.reviews import LONGEST_NAME, UNNAMED, Labels, Queue, keep_labels
from harness.features.view.catalogue import Run
from harness.features.view.reviewing.forms import (
    Form,
    Seen,
    labels_in,
    named_in,
    number_in,
    posted,
    questions,
    require_same,
    reviewer_of,
    see,
    shown,
    words_of,
)
from harness.features.view.reviewing.queues import Entry, Queues, queues_of
from harness.features.view.screens import run_of, threaded
from harness.report.words import Words

TAB = "review.label"
_AHEAD = 100
"""Rows that are drawn at a time. A run with fewer shows its total."""

routes = web.RouteTableDef()


class Work:
    """One reviewer's way through one queue."""

    def __init__(self, queues: Queues, reviewer: str, queue: Queue) -> None:
        self.labels, self.reviewer, self.queue = Labels(queues.store), reviewer, queue
        # A row of the sample is done in the second queue too, but not the other way round.
        self._given = {
            (label.id, label.repeat, label.answer_hash, label.name)
            for label, by, own in self.labels.reviews
            if by == reviewer and own in (queue, "random")
        }
        self.entries, self.is_whole = (queues.doubtful, True) if queue == "doubtful" else self._drawn(queues)
        self.done = list(map(self._is_done, self.entries))

    def _drawn(self, queues: Queues) -> tuple[Sequence[Entry], bool]:
        for size in count(_AHEAD, _AHEAD):
            entries = queues.drawn(size + 1)
            if len(entries) <= size or not all(map(self._is_done, entries)):
                return entries, len(entries) <= size
        raise AssertionError

    def _is_done(self, entry: Entry) -> bool:
        return all((*entry[:3], name) in self._given for name in entry.names)

    def first_open(self, start: int = 0) -> int | None:
        return next((at for at in range(start, len(self.done)) if not self.done[at]), None)

    def may_open(self, at: int) -> bool:
        """No row of the sample can be skipped: what is left would not be random."""
        return 0 <= at < len(self.done) and (self.queue == "doubtful" or self.done[at] or all(self.done[:at]))

    def own(self, result: Result, queue: Queue) -> dict[str, float]:
        reviews = (r for r in self.labels.on(result) if (r.reviewer, r.queue) == (self.reviewer, queue))
        return {review.label.name: review.label.level for review in reviews}


def _queue(name: str | None) -> Queue:
    return "doubtful" if name == "doubtful" else "random"


Screen = Callable[[web.Request, Run, Words, Queues], web.Response]


def with_queues(tab: str) -> Callable[[Screen], Handler]:
    """For a run that has verdicts and has ended. While it is going, its judged rows are no random sample."""

    def handler(draw: Screen) -> Handler:
        @threaded
        def handle(request: web.Request) -> web.Response:
            words = words_of(request, run := run_of(request))
            if not (is_judged := run.plan.prompt.judged_names) or run.is_running:
                return shown("none", words, run, tab, why="running" if is_judged else "unjudged")
            with queues_of(run) as queues:
                return draw(request, run, words, queues)

        return handle

    return handler


def still_reading(run: Run, words: Words, queues: Queues, tab: str) -> web.Response | None:
    if (done := queues.rows_so_far()) is None:
        return None
    return shown("reading", words, run, tab, done=done, total=len(queues.results))


def name_screen(run: Run, words: Words, queues: Queues, then: str = "label") -> web.Response:
    names = [name for name in Labels(queues.store).reviewers if name != UNNAMED]
    return shown("name", words, run, TAB, names=names, then=then, longest=LONGEST_NAME)


@routes.post("/runs/{run}/reviewer")
@posted
def give_name(request: web.Request, form: Form) -> web.Response:
    run = run_of(request)
    with run.opened() as store:
        named_in(form, store)
    return see(f"{run.url}/{'settle' if form.get('then') == 'settle' else 'label'}")


@routes.get("/runs/{run}/label")
@with_queues(TAB)
def label(request: web.Request, run: Run, words: Words, queues: Queues) -> web.Response:
    if "rename" in request.query or not (reviewer := reviewer_of(request, queues.store)):
        return name_screen(run, words, queues)
    queue = _queue(request.query.get("queue"))
    if queue == "doubtful" and (waiting := still_reading(run, words, queues, TAB)):
        return waiting
    work = Work(queues, reviewer, queue)
    asked = number_in(request.query.get("at"))
    at = asked if asked is not None and work.may_open(asked) else work.first_open()
    if at is None or not (result := queues.result(*work.entries[at][:2])):
        return shown("finished", words, run, TAB, work=work)
    return _row_screen(run, words, work, at, result)


def _row_screen(run: Run, words: Words, work: Work, at: int, result: Result) -> web.Response:
    """Nothing of the verdict or of others' labels is sent until the reviewer has answered."""
    entry, is_done = work.entries[at], work.done[at]
    own, earlier = work.own(result, work.queue), work.own(result, "doubtful")
    told = {row.name: row for row in beside_labels(result, work.labels, run.plan.prompt)} if is_done else {}
    return shown(
        "label",
        words,
        run,
        TAB,
        work=work,
        at=at,
        row=Seen.of(result, run, words),
        case_id=entry.id,
        questions=list(questions(run.plan, result, entry.names)),
        own=own | work.own(result, "random"),
        may_undo=bool(own),
        earlier=earlier if work.queue == "random" and not own else {},
        told=told,
        doubt=entry.doubt if is_done else None,
        following=work.first_open(at + 1 if work.queue == "doubtful" else 0),
    )


@routes.post("/runs/{run}/label")
@posted
def save(request: web.Request, form: Form) -> web.Response:
    """To send the same form twice changes nothing."""
    run = run_of(request)
    if run.is_running:
        raise HarnessError(msg("The run has changed since this page was loaded. Load it again."))
    with queues_of(run, to_write=True) as queues:
        work = Work(queues, named_in(form, queues.store), _queue(form.get("queue")))
        at, action = number_in(form.get("at")), form.get("do")
        entry = work.entries[at] if at is not None and at < len(work.entries) else None
        result = require_same(form, entry and queues.result(entry.id, entry.repeat))
        assert entry
        if action == "undo":
            keep_labels(queues.store, [], work.reviewer, work.queue, in_place_of=entry[:2])
        elif action == "count":
            earlier = [r.label for r in work.labels.on(result) if r.reviewer == work.reviewer]
            keep_labels(queues.store, earlier, work.reviewer)
        else:
            labels = labels_in(form, run.plan, result, entry.names)
            keep_labels(queues.store, labels, work.reviewer, work.queue)
    return see(f"{run.url}/label", queue=work.queue, at=at)
