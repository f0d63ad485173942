"""What a run has spent, summed from its journal."""

import json

from harness.core.calls import Usage
from harness.core.errors import Faults
from harness.core.values import distinct
from harness.models.prices import saving_in
from harness.plan.plan import ROLES, Plan, Role
from harness.plan.settings import Settings
from harness.store.journal import SUM_OF_STEPS
from harness.store.store import RoleUsage, RunFacts, Store

_PAID = f"FROM journal WHERE NOT is_reused AND variant = '' AND request_hash NOT IN ('', '{SUM_OF_STEPS}')"
_TO_A_MODEL = f"{_PAID} AND purpose != 'tool' AND purpose NOT LIKE 'function/%'"
_OF_ROLE = f"{_TO_A_MODEL} AND (purpose IN ('agent', 'step')) = ?"
_NO_TOOLS = "json_extract(failure, '$.code') IS 'NO_TOOLS'"
_IS_MADE = "json_extract(reply, '$.reused') IS NULL"
_SUMS = f"""
SELECT total(NOT {_NO_TOOLS}), total({_NO_TOOLS}), count(reply),
    count(json_extract(reply, '$.cost')), total(json_extract(reply, '$.cost')),
    total(json_extract(reply, '$.usage.input_tokens')), total(json_extract(reply, '$.usage.cached_tokens')),
    total(json_extract(reply, '$.usage.output_tokens')), total(json_extract(reply, '$.stop') IS 'length'),
    json_group_array(DISTINCT json_extract(reply, '$.adaptations'))
{_OF_ROLE} AND ({_IS_MADE}) = ?
"""
# Calls that read and wrote as much are priced together: pricing each would take longer than the report.
_BY_USE_OF_CACHE = f"""
SELECT json_extract(reply, '$.usage.cached_tokens') AS read,
    json_extract(reply, '$.usage.cache_write_tokens') AS written,
    total(json_extract(reply, '$.usage.input_tokens')) / count(*),
    total(json_extract(reply, '$.usage.output_tokens')) / count(*),
    total(json_extract(reply, '$.cost'))
{_OF_ROLE} AND {_IS_MADE} AND (read OR written) GROUP BY read, written
"""
_SKIPPED_TOOL = """
SELECT count(DISTINCT position || ' ' || repeat) FROM journal
WHERE purpose = 'tool_turn' AND step = 0 AND reply IS NOT NULL AND json_extract(reply, '$.tool_calls') IS NULL
"""


def facts_with_usage(store: Store, facts: RunFacts) -> RunFacts:
    (skipped_tool,) = store.connection.execute(_SKIPPED_TOOL).fetchone()
    usage = {role: _with_reused(store, role) for role in ROLES}
    return facts.model_copy(update={**usage, "skipped_tool": skipped_tool})


def _with_reused(store: Store, role: Role) -> RoleUsage:
    """What was amiss in a reply is told of, whoever paid for it."""
    made, reused = usage_of(store, role), usage_of(store, role, is_made=False)
    amiss = {
        "adaptations": distinct(made.adaptations + reused.adaptations),
        "cut_off": made.cut_off + reused.cut_off,
    }
    return made.model_copy(update={"reused": reused.calls, "reused_cost": reused.cost, **amiss})


def usage_of(store: Store, role: Role, *, is_made: bool = True) -> RoleUsage:
    row = store.connection.execute(_SUMS, (role == "agent", is_made)).fetchone()
    calls, no_tools, replies, priced, cost, input_tokens, cached_tokens, output_tokens, cut_off, lists = row
    listed = (json.loads(each) if isinstance(each, str) else each or () for each in json.loads(lists))
    adaptations = {name for names in listed for name in names} | ({"no_tools"} if no_tools else set())
    is_priced = replies and priced == replies
    return RoleUsage(
        calls=calls,
        input_tokens=input_tokens,
        cached_tokens=cached_tokens,
        output_tokens=output_tokens,
        cost=cost if is_priced else None,
        cache_saving=_cache_saving(store, role) if is_priced else None,
        adaptations=tuple(sorted(adaptations)),
        cut_off=cut_off,
    )


def _cache_saving(store: Store, role: Role) -> float | None:
    groups = store.connection.execute(_BY_USE_OF_CACHE, (role == "agent",)).fetchall()
    if not groups:
        return 0.0
    connection = getattr(store.plan_source.front_matter().validated(Settings, Faults()), role)
    if getattr(connection, "panel", None):  # each member has a price of its own
        return None
    total = 0.0
    for read, written, mean_input, mean_output, cost in groups:
        usage = Usage(
            input_tokens=round(mean_input),
            cached_tokens=read or 0,
            cache_write_tokens=written or 0,
            output_tokens=round(mean_output),
        )
        if (saving := saving_in(cost, connection, usage)) is None:
            return None
        total += saving
    return total


def spent(store: Store) -> float:
    """USD, of the calls whose price is known."""
    query = f"SELECT total(json_extract(reply, '$.cost')) {_PAID} AND {_IS_MADE}"
    return float(store.connection.execute(query).fetchone()[0])


def roles_with_replies(store: Store, plan: Plan) -> set[Role]:
    query = f"SELECT DISTINCT purpose {_TO_A_MODEL} AND reply IS NOT NULL"
    return {plan.role_in(purpose) for (purpose,) in store.connection.execute(query)}
