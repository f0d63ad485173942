"""Messages are made, stored and sent in English. They are translated only where a person is shown one."""

import os
import re
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path

CATALOGUES = Path(__file__).with_name("translations")
PLACEHOLDER = re.compile(r"\{([a-z_][a-z_0-9]*)(?::([^{} ][^{}]*))?\}")
"""As in `{n}` or `{n:,}`. Any other brace is text."""

_SENTENCES = ("advice", "cause", "problem")
"""The placeholders that hold a message, perhaps a library's. Plain text in any other is the user's."""
_FEWEST_LETTERS = 8
_MOST_NESTED = 4

_of_the_plan = "en"


class Message(str):
    """The English text, which remembers what it was made of."""

    template: str
    facts: dict[str, str]
    swaps: Iterable[tuple[str, str]] = ()

    def __str__(self) -> str:
        return self  # so that it outlives `str(error)`


def msg(template: str, *facts: object) -> str:
    """`msg('there is no case "{id}".', 7)`: a fact for each name, in order. Catalogues go by the template."""
    if not facts and isinstance(template, Message):
        return template
    specs = dict(PLACEHOLDER.findall(template)) if facts else {}
    shown = {name: format(fact, specs[name]) for name, fact in zip(specs, facts, strict=True)}
    message = Message(_filled(template, shown))
    message.template, message.facts = template, shown
    return message


def joined(separator: str, parts: Iterable[object]) -> str:
    """`separator.join`, where the separator and the parts may be messages."""
    facts = [fact for part in parts for fact in (separator, part)][1:]
    return msg("".join(f"{{_{place}}}" for place in range(len(facts))), *facts)


def sentence(text: str) -> str:
    return text if text.endswith(".") else msg("{problem}.", text)


def reworded(text: str, swaps: dict[str, str]) -> str:
    """`replace`, of what is spelt alike in every language, such as a key."""
    message = Message(_swapped(text, swaps.items()))
    message.template, message.facts, message.swaps = "{problem}", {"problem": text}, tuple(swaps.items())
    return message


def speak(language: str) -> None:
    """Reading a plan sets its language, for whatever is then said about it."""
    global _of_the_plan
    _of_the_plan = language


def spoken() -> str:
    asked = re.split("[-_.]", os.environ.get("HARNESS_LANG", "").strip().lower())[0]
    return asked if asked == "en" or (asked and asked in languages()) else _of_the_plan


@cache
def languages() -> list[str]:
    return [file.stem for file in CATALOGUES.glob("*.yaml")]


def translated(text: str, language: str | None = None) -> str:
    """Plain text stays as it is, so a stored message takes `msg` first."""
    if not isinstance(text, Message) or (language := language or spoken()) == "en":
        return text
    if not text.facts:
        return _recognised(text, language, _MOST_NESTED)[1]
    facts = {
        name: translated(msg(fact) if name in _SENTENCES else fact, language)
        for name, fact in text.facts.items()
    }
    return _swapped(_filled(_catalogue(language).get(text.template, text.template), facts), text.swaps)


@lru_cache(maxsize=1024)
def _recognised(text: str, language: str, depth: int) -> tuple[int, str]:
    """A stored message, or a library's, is plain text. Its templates are those that explain most letters."""
    catalogue, best = _catalogue(language), (0, text)
    if text in catalogue:
        return _letters(text), catalogue[text]
    for template, longest, words, names in _templates(language) if depth else ():
        if longest in text and (facts := _facts_in(text, words, names)):
            inner = {
                name: _recognised(facts[name], language, depth - 1) for name in _SENTENCES if name in facts
            }
            # Less one, so that a template is preferred to itself within one of mere punctuation.
            explained = _letters("".join(words)) + sum(
                letters - 1 for letters, _ in inner.values() if letters
            )
            if explained > best[0] and explained >= _FEWEST_LETTERS:
                facts |= {name: said for name, (_, said) in inner.items()}
                best = explained, _filled(catalogue[template], facts)
    return best


def _letters(text: str) -> int:
    return sum(map(str.isalpha, text))


def _facts_in(text: str, words: list[str], names: list[str]) -> dict[str, str]:
    """What stands between a template's words, or nothing if the text lacks them."""
    if not (text.startswith(words[0]) and text[len(words[0]) :].endswith(words[-1])):
        return {}
    rest, facts = text[len(words[0]) : len(text) - len(words[-1])], {}
    for name, word in zip(names, words[1:-1], strict=False):
        if not word or word not in rest:
            return {}
        facts[name], _, rest = rest.partition(word)
    return facts | {names[-1]: rest}


def _filled(template: str, facts: dict[str, str]) -> str:
    return PLACEHOLDER.sub(lambda found: facts.get(found[1], found[0]), template) if facts else template


def _swapped(text: str, swaps: Iterable[tuple[str, str]]) -> str:
    for old, new in swaps:
        text = text.replace(old, new)
    return text


@cache
def _templates(language: str) -> list[tuple[str, str, list[str], list[str]]]:
    """Each with its longest run of words, all such runs, and the names between them."""
    split = ((template, PLACEHOLDER.split(template)) for template in _catalogue(language))
    return [
        (template, max(parts[::3], key=len), parts[::3], parts[1::3])
        for template, parts in split
        if parts[1:] and " " not in parts  # a bare space could be any of the text's
    ]


@cache
def _catalogue(language: str) -> dict[str, str]:
    import yaml

    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    parts = yaml.load_all((CATALOGUES / f"{language}.yaml").read_bytes(), loader)
    return {english: other for part in parts for english, other in part.items()}
