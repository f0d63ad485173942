"""Reads tokenizer.json. llama.cpp knows a tokenizer's splitting rules by name, so they must match."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gguf import TokenType

from harness.models.local.checkpoint import damaged, read_json
from harness.models.local.unusable import USE_A_GGUF, Unusable

END_OF_TURN = "<|im_end|>"
SMOLLM_RULES: list[dict[str, object]] = [
    {"type": "Digits", "individual_digits": True},
    {"type": "ByteLevel", "add_prefix_space": False, "use_regex": True},
]


@dataclass(frozen=True)
class Vocabulary:
    tokens: list[str]
    kinds: list[TokenType]
    merges: list[str]
    end_of_turn: int


def read_vocabulary(folder: Path, size: int) -> Vocabulary:
    path = folder / "tokenizer.json"
    tokenizer = read_json(path)
    try:
        if not _is_smollm(tokenizer):
            raise Unusable(f"only models with SmolLM2's kind of tokenizer can be converted. {USE_A_GGUF}")
        return _vocabulary(tokenizer, size)
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise damaged(path) from error


def _is_smollm(tokenizer: dict[str, Any]) -> bool:
    rules = (tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", [])
    return (
        tokenizer["model"].get("type") == "BPE"
        and not tokenizer.get("normalizer")
        and len(rules) == len(SMOLLM_RULES)
        and all(wanted.items() <= rule.items() for wanted, rule in zip(SMOLLM_RULES, rules, strict=True))
        and any(added["content"] == END_OF_TURN for added in tokenizer["added_tokens"])
    )


def _vocabulary(tokenizer: dict[str, Any], size: int) -> Vocabulary:
    # The embedding may have more rows than there are tokens.
    tokens, kinds = [f"[PAD{n}]" for n in range(size)], [TokenType.UNUSED] * size
    for token, n in tokenizer["model"]["vocab"].items():
        tokens[n], kinds[n] = token, TokenType.NORMAL
    for added in tokenizer["added_tokens"]:
        tokens[added["id"]] = added["content"]
        kinds[added["id"]] = TokenType.CONTROL if added["special"] else TokenType.USER_DEFINED
    merges = [merge if isinstance(merge, str) else " ".join(merge) for merge in tokenizer["model"]["merges"]]
    return Vocabulary(tokens, kinds, merges, tokens.index(END_OF_TURN))
