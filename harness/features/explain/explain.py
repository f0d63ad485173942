"""Asks the assistant why rows failed, and keeps the claims that hold up. Counting is code's work."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from harness.core.calls import Failure, Reply
from harness.core.errors import RunStopped
from harness.core.language import msg
from harness.core.loose_json import whole_values
from harness.core.result import Result
from harness.core.strict_json import to_json
from harness.core.templates import Templates
from harness.core.text import digest, fold, well_formed
from harness.core.values import distinct, label
from harness.features.explain.failures import Failures, criteria_of, described
from harness.models.chat import ChatRequest, UserMessage
from harness.models.providers import provider_of
from harness.plan.plan import Plan
from harness.report.summary import Claim, Explanation, Flaw
from harness.run.session import Session, in_session
from harness.store.results import Results
from harness.store.store import Store
from harness.verdicts.asking import MOST_TRIES, Ask, Unreadable

_WORD = (
    "(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen"
    "|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|dozen)"
)
_ENGLISH = rf"(?<![a-z0-9_.])(?:\d+|{_WORD})"
_CHINESE = r"(?:\d+|[二两三四五六七八九十百千][一二三四五六七八九十百千]*)"
_ROWS = "(?:rows?|cases?|failures?|errors?|answers?|samples?|times)"

_COUNT = re.compile(
    rf"(?:{_ENGLISH}|\bone) (?:out of|of|in)(?: the| all| every)? {_ENGLISH}"
    rf"|{_ENGLISH} (?:of (?:the|these|those) )?(?:(?!in |on |for |and )[a-z_]+ )?{_ROWS}\b"
    rf"|\b(?:half|thirds?|quarters?|fifths?) (?:of )?(?:the|all|these|those) (?:[a-z_]+ )?{_ROWS}\b"
    rf"|(?<!第){_CHINESE} ?(?:[条个] ?(?:用例|样本|失败|错误|回答|案例|[中里])|例|次(?:失败|错误))"
    rf"|[有共] ?{_CHINESE} ?[条行]"
)
_SHARE = re.compile(
    rf"(?:\d+(?:\.\d+)?|{_WORD}) ?(?:%|per ?cent)|\d+ ?/ ?\d+"
    r"|[百三四五十]分之[\d一二三四五六七八九十]+|[一二两三四五六七八九]成(?![不功为本])|一半|半数"
)
# "Two" is left to the counts, as it mostly tells of things that were confused.
_NUMBER = re.compile(rf"\d+(?:\.\d+)?|\b(?!two){_WORD}\b")
_ROW_NAMES = re.compile(r"(?:\b(?:rows?|cases?|ids?)|用例|编号|第) ?#?\d+(?:(?:[, 、和与]|and)+\d+)*")


def counts_rows(text: str) -> bool:
    return bool(_COUNT.search(fold(text)))


def has_own_figure(text: str, sources: Iterable[str], ids: Collection[str] = ()) -> bool:
    """A number may be repeated from the sources, as a threshold is from a prompt. None may be new."""
    text, known = fold(text), fold("\n".join(sources))
    rest = _without_ids(text, set(map(fold, ids)))
    return counts_rows(text) or not (_is_known(_SHARE, text, known) and _is_known(_NUMBER, rest, known))


def _is_known(figure: re.Pattern[str], text: str, known: str) -> bool:
    return set(figure.findall(text)) <= set(figure.findall(known))


def _without_ids(text: str, ids: set[str]) -> str:
    """The 4 of `row 4` is no figure, and that of `4 posts` is."""
    for name in sorted((name for name in ids if not name.isdecimal()), key=len, reverse=True):
        text = text.replace(name, " ")
    return _ROW_NAMES.sub(lambda named: " " if set(_NUMBER.findall(named[0])) <= ids else named[0], text)


_TEXTS = {
    "causes": ("quote", "text"),
    "edits": ("quote", "replacement", "text"),
    "codes": ("code", "text"),
}
_MOST_CLAIMS = 10
_LONGEST_TEXT = 2_000
_CODE = re.compile(r"\w{1,60}")


def _closed(properties: dict[str, Any]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _listing(texts: Sequence[str]) -> dict[str, Any]:
    ids = {"type": "array", "items": {"type": "string"}}
    return {"type": "array", "items": _closed({"ids": ids} | {name: {"type": "string"} for name in texts})}


SCHEMA = _closed({kind: _listing(texts) for kind, texts in _TEXTS.items()})


def proposals(reply: Reply) -> dict[str, list[Any]] | Unreadable:
    """By kind, and unverified."""
    if reply.stop == "length":
        return Unreadable(
            msg("its reply was cut off at the token cap. Raise the cap in assistant.params."), True
        )
    values = (found.value for found in whole_values(reply.text))
    objects = [value for value in values if isinstance(value, dict) and value.keys() & _TEXTS]
    given = {kind: objects[-1].get(kind) or [] for kind in _TEXTS} if objects and reply.stop == "end" else {}
    if given and all(isinstance(listed, list) for listed in given.values()):
        return given
    return Unreadable(
        msg("none of its {n} replies could be read. Try again, or set another assistant.model.", MOST_TRIES)
    )


class Verifier:
    def __init__(self, plan: Plan, results_of: Callable[[str], Sequence[Result]]) -> None:
        """`results_of` gives the repeats of a case, or nothing for an unknown id."""
        self.dropped: Counter[Flaw] = Counter()
        self._results_of = results_of
        self._prompt = plan.agent_prompt.text if plan.agent_prompt else ""
        self._criteria = to_json(criteria_of(plan.prompt))
        self._codes = set(map(fold, plan.codes))

    def kept(self, kind: str, proposed: Sequence[Any]) -> tuple[Claim, ...]:
        claims: list[Claim] = []
        for given in proposed:
            claim = _claim(kind, given)
            if flaw := self._flaw(kind, claim) if claim else "form":
                self.dropped[flaw] += 1
            elif claim and claim not in claims:
                claims.append(claim)
            if len(claims) == _MOST_CLAIMS:
                break
        return tuple(claims)

    def _flaw(self, kind: str, claim: Claim) -> Flaw | None:
        failed = [[r for r in self._results_of(case_id) if r.status == "failed"] for case_id in claim.ids]
        if not failed or not all(failed):
            return "rows"
        if _one_line(claim.quote) not in _one_line(self._prompt) or (kind == "edits" and not self._prompt):
            return "quote"
        rows = [to_json(described(result) | {"id": ""}) for results in failed for result in results]
        sources = [self._prompt, self._criteria, *rows]
        # A new line of a prompt may set a new limit, but has no business counting this run's rows.
        if has_own_figure(claim.text, sources, claim.ids) or counts_rows(claim.replacement):
            return "figure"
        return "code" if fold(claim.code) in self._codes else None


def _claim(kind: str, given: Any) -> Claim | None:
    if not isinstance(given, dict) or not isinstance(ids := given.get("ids") or [], list):
        return None
    texts = {name: given.get(name) or "" for name in _TEXTS[kind]}
    if not all(isinstance(text, str) and len(text) <= _LONGEST_TEXT for text in texts.values()):
        return None
    claim = Claim(ids=distinct(map(_id, ids)), **{name: text.strip() for name, text in texts.items()})
    says_nothing = not claim.text or (kind == "edits" and claim.quote == claim.replacement)
    return None if says_nothing or (kind == "codes" and not _CODE.fullmatch(claim.code)) else claim


def _id(given: Any) -> str:
    return given.strip() if isinstance(given, str) else label(given)


def _one_line(text: str) -> str:
    return " ".join(text.split())


_say = Templates("harness.features.explain")
_NOTE = "explanations"
_MOST_PICTURES, _MOST_PICTURE_BYTES = 6, 12_000_000


def kept_explanations(store: Store) -> list[Explanation]:
    return [Explanation.model_validate(each) for each in (store.note(_NOTE) or {}).values()]


def explain_failures(store: Store, plan: Plan, results: Results, failures: Failures, *, asking: Plan) -> None:
    """Keeps what the assistant of `asking` says. Raises BadInput before any call, and RunStopped."""

    def results_of(case_id: str) -> list[Result]:
        stored = store.case(case_id)
        return results.of(stored) if stored else []

    model, verifier = asking.connection("assistant").model or "", Verifier(plan, results_of)
    plain, kept = _request(plan, failures, []), store.note(_NOTE) or {}
    asked, earlier = plain.fingerprint(), kept.get(failures.results_hash, {})
    if earlier.get("model") == model and earlier.get("asked") in (
        asked,
        None,
    ):  # the first release noted none
        return

    async def put(session: Session, request: ChatRequest) -> dict[str, list[Any]] | Unreadable | Failure:
        ask = Ask(request, read=proposals, again=lambda _: _say("again.md"))
        call = session.caller(f"explain:{digest(model + request.fingerprint())}")
        return await ask.of(session.service, call, "assistant")

    async def explain(session: Session) -> dict[str, list[Any]] | Unreadable | Failure:
        pictures, config = (
            list(islice(_pictures(store, failures), _MOST_PICTURES)),
            asking.config("assistant"),
        )
        if pictures and provider_of(config.settings).sees_images(config):
            seen = await put(session, _request(plan, failures, pictures))
            if not isinstance(seen, Failure):  # servers have no one way to say that a model takes no pictures
                return seen
        return await put(session, plain)

    proposed = in_session(asking, ["assistant"], store, explain)
    if not isinstance(proposed, dict):
        why = proposed.problem if isinstance(proposed, Unreadable) else proposed.message.rstrip(".") + "."
        raise RunStopped(
            msg("{model} gave no explanation: {problem} The run and its reports are unchanged.", model, why)
        )
    claims = {kind: verifier.kept(kind, listed) for kind, listed in proposed.items()}
    explanation = Explanation(
        model=model, results_hash=failures.results_hash, dropped=verifier.dropped, **claims
    )
    store.keep_note(_NOTE, kept | {failures.results_hash: explanation.model_dump() | {"asked": asked}})


def _pictures(store: Store, failures: Failures) -> Iterator[tuple[dict[str, str], str]]:
    """Whose each is, and its data URL."""
    room = _MOST_PICTURE_BYTES
    for stored in filter(None, (store.case(row["id"]) for row in failures.rows)):
        for name, url in store.image_urls(stored.case).items():
            if len(url) <= room:
                room -= len(url)
                yield {"id": stored.case.id, "file": name}, url


def _request(plan: Plan, failures: Failures, pictures: Sequence[tuple[dict[str, str], str]]) -> ChatRequest:
    data = {
        "goal": plan.goal,
        **criteria_of(plan.prompt),
        "known_codes": {code: plan.errors.get(code, "") for code in plan.codes},
        "figures": failures.figures,
        "failed_rows": failures.rows,
        "passed_rows": failures.passed,
        **({"pictures": [whose for whose, _ in pictures]} if pictures else {}),
        "agent_prompt": plan.agent_prompt and plan.agent_prompt.text,
    }
    has_prompt = plan.agent_prompt is not None
    system = _say("explain.md", language=plan.language, has_prompt=has_prompt, has_pictures=bool(pictures))
    message = UserMessage(well_formed(to_json(data)), tuple(url for _, url in pictures))
    return ChatRequest(system, (message,), schema=SCHEMA)
