"""The providers' batch APIs: many requests at once, at half price, answered within a day."""

from harness.plan.plan import Plan, Role

PRICE_SHARE = 0.5


def is_batched(plan: Plan, role: Role) -> bool:
    return plan.settings.batch and plan.connection(role).provider in ("openai", "anthropic")
