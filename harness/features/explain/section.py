"""An Explanation, as every writer shows it. The rows and the counts in it are code's."""

from collections.abc import Iterator
from dataclasses import dataclass

from harness.features.explain.claims import Claim, Explanation
from harness.report.words import MOST_IDS, Words


@dataclass(frozen=True)
class ClaimLine:
    text: str
    ids: tuple[str, ...]
    cited: str
    """`Rows: 3, 9.`"""
    passages: tuple[tuple[str, str], ...]
    """(label, words of the prompt)."""


@dataclass(frozen=True)
class Explained:
    caveat: str
    """Who wrote it, and what was dropped."""
    groups: tuple[tuple[str, tuple[ClaimLine, ...]], ...]
    """(heading, claims)."""


def explained(explanation: Explanation | None, words: Words) -> Explained | None:
    if explanation is None:
        return None
    kinds = {"causes": explanation.causes, "edits": explanation.edits, "codes": explanation.codes}
    groups = tuple(
        (words(f"explanation.{kind}"), tuple(_line(kind, claim, words) for claim in claims))
        for kind, claims in kinds.items()
        if claims
    )
    return Explained(words.sentences(_caveat(explanation, bool(groups), words)), groups)


def _caveat(explanation: Explanation, has_claims: bool, words: Words) -> Iterator[str]:
    yield words("explanation.caveat", model=explanation.model)
    if dropped := explanation.dropped:
        flaws = words.listed(words(f"explanation.flaw.{flaw}", n=n) for flaw, n in dropped.items())
        yield words("explanation.dropped", n=sum(dropped.values()), flaws=flaws)
    if not has_claims:
        yield words("explanation.nothing")


def _line(kind: str, claim: Claim, words: Words) -> ClaimLine:
    passages = [("quote", claim.quote)]
    if kind == "edits" and claim.quote and claim.replacement:
        passages = [("replace", claim.quote), ("with", claim.replacement)]
    elif kind == "edits":
        passages = [("remove", claim.quote), ("add", claim.replacement)]
    return ClaimLine(
        text=words("labelled", label=claim.code, text=claim.text) if claim.code else claim.text,
        ids=claim.ids,
        cited=words("pattern_rows", ids=words.listed(claim.ids, MOST_IDS)),
        passages=tuple((words(f"explanation.{label}"), text) for label, text in passages if text),
    )
