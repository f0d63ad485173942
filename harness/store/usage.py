"""What a run has spent, summed from its journal."""

import json

from harness.core.run_facts import RoleUsage, RunFacts
from harness.plan.plan import Role
from harness.store.store import Store

_OF_ROLE = "FROM journal WHERE NOT is_reused AND variant = '' AND (purpose = 'agent') = ?"
_NO_TOOLS = "json_extract(failure, '$.code') IS 'NO_TOOLS'"
_SUMS = f"""
SELECT total(NOT {_NO_TOOLS}), total({_NO_TOOLS}), count(reply),
    count(json_extract(reply, '$.cost')), total(json_extract(reply, '$.cost')),
    total(json_extract(reply, '$.usage.input_tokens')), total(json_extract(reply, '$.usage.cached_tokens')),
    total(json_extract(reply, '$.usage.output_tokens')), total(json_extract(reply, '$.stop') IS 'length'),
    json_group_array(DISTINCT json_extract(reply, '$.adaptations'))
{_OF_ROLE}
"""
_SKIPPED_TOOL = """
SELECT count(DISTINCT position || ' ' || repeat) FROM journal
WHERE purpose = 'tool_turn' AND step = 0 AND reply IS NOT NULL AND json_extract(reply, '$.tool_calls') IS NULL
"""


def facts_with_usage(store: Store, facts: RunFacts) -> RunFacts:
    (skipped_tool,) = store.connection.execute(_SKIPPED_TOOL).fetchone()
    usage = {"agent": usage_of(store, "agent"), "evaluator": usage_of(store, "evaluator")}
    return facts.model_copy(update={**usage, "skipped_tool": skipped_tool})


def usage_of(store: Store, role: Role) -> RoleUsage:
    row = store.connection.execute(_SUMS, (role == "agent",)).fetchone()
    calls, no_tools, replies, priced, cost, input_tokens, cached_tokens, output_tokens, cut_off, lists = row
    listed = (json.loads(each) if isinstance(each, str) else each or () for each in json.loads(lists))
    adaptations = {name for names in listed for name in names} | ({"no_tools"} if no_tools else set())
    return RoleUsage(
        calls=calls,
        input_tokens=input_tokens,
        cached_tokens=cached_tokens,
        output_tokens=output_tokens,
        cost=cost if replies and priced == replies else None,
        adaptations=tuple(sorted(adaptations)),
        cut_off=cut_off,
    )


def spent(store: Store) -> float:
    """USD, of the calls whose price is known."""
    query = "SELECT total(json_extract(reply, '$.cost')) FROM journal WHERE NOT is_reused AND variant = ''"
    return float(store.connection.execute(query).fetchone()[0])


def has_replies(store: Store, role: Role) -> bool:
    query = f"SELECT 1 {_OF_ROLE} AND reply IS NOT NULL LIMIT 1"
    return store.connection.execute(query, (role == "agent",)).fetchone() is not None
