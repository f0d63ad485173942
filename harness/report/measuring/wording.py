from pathlib import Path

from harness.plan.plan import Plan
from harness.report.words import Words, load_words


def measuring_words(plan: Plan) -> Words:
    return load_words(plan.language, Path(__file__).parent / "words")


def level_names(plan: Plan, check: str) -> dict[int, str]:
    """From the lowest up, as a person types them."""
    for rubric in plan.prompt.rubrics:
        if rubric.name == check:
            return {level: str(level) for level in range(rubric.scale[0], rubric.scale[1] + 1)}
    words = measuring_words(plan)
    return {0: words("labels.broken"), 1: words("labels.kept")}
