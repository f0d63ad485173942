"""Why a row failed, in words."""

from typing import Any

from harness.core.result import Finding
from harness.core.text import shorten
from harness.report.text import number, quoted
from harness.report.words import Words

_MOST_LABELS = 20
_LONGEST_FACT = 600
_SENTENCE_ENDS = tuple(".!?。！？…")


def in_words(finding: Finding, words: Words) -> str:
    sentence = _phrased(finding, words)
    return sentence if sentence.endswith(_SENTENCE_ENDS) else sentence + words("full_stop")


def _phrased(finding: Finding, words: Words) -> str:
    facts = {name: _shown(name, fact, words) for name, fact in finding.facts.items()}
    match finding.kind:
        case "format":
            return words(f"fault.{facts['fault']}")
        case "labels":
            sides = (side for side in ("missing", "extra") if finding.facts[side])
            return words.sentences(words(f"finding.labels_{side}", **facts) for side in sides)
        case "rule" if not facts.get("requirement"):
            return words("finding.bare_rule", **facts)
        case "evaluator_code" if not facts.get("reason"):
            return words("finding.bare_evaluator_code", code=finding.code)
        case kind:
            return words(f"finding.{kind}", code=finding.code, **facts)


def _shown(name: str, fact: Any, words: Words) -> str:
    if name in ("actual", "expected"):
        return words("absent") if fact is None else quoted(fact)
    if name in ("missing", "extra", "hits"):
        return words.listed(map(quoted, fact), _MOST_LABELS)
    if isinstance(fact, float):
        return number(fact, 4)
    return "" if fact is None else shorten(str(fact), _LONGEST_FACT)
