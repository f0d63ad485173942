"""The one shape in which an agent that is no model reports its own calls and usage."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from harness.core.calls import CallError, Reply, ToolCall, Usage
from harness.core.language import msg
from harness.core.loose_json import tool_arguments
from harness.core.strict_json import as_text, as_value, parse_json
from harness.core.text import shorten, well_formed
from harness.core.values import as_number

# Bounded, so that no row's figure spoils the sums over a run.
_Count = Annotated[int, Field(ge=0, lt=2**40)]
_MOST = 1e6


class _Part(BaseModel):
    model_config = ConfigDict(defer_build=True)


class _Call(_Part):
    name: str
    arguments: Any = None
    result: Any = None


class _Usage(_Part):
    input_tokens: _Count | None = None
    cached_tokens: _Count = 0
    output_tokens: _Count = 0
    cost: Annotated[float, Field(ge=0, le=_MOST, allow_inf_nan=False)] | None = None


class _Trace(_Part):
    answer: Any
    calls: list[_Call]
    steps: _Count | None = None
    usage: _Usage | None = None
    latency: Any = None


def traced(reply: Reply) -> Reply:
    """Raises CallError. `calls` is required, so that a misspelt key never reads as "no tool was called"."""
    if reply.stop != "end":
        return reply
    try:
        trace = _Trace.model_validate(parse_json(reply.text))
    except ValidationError as invalid:
        error = invalid.errors()[0]
        place = ".".join(map(str, error["loc"]))
        raise _no_trace(f"{place}: {error['msg']}" if place else msg("it is no object"), reply) from None
    except ValueError:
        raise _no_trace(msg("it is not JSON"), reply) from None
    usage = trace.usage or _Usage()
    is_counted = usage.input_tokens is not None
    return Reply(
        text="" if trace.answer is None else well_formed(as_text(trace.answer)),
        tool_calls=tuple(
            ToolCall(id=str(n), name=c.name, arguments=_arguments(c.arguments), result=as_value(c.result))
            for n, c in enumerate(trace.calls)
        ),
        steps=len(trace.calls) + 1 if trace.steps is None else trace.steps,
        usage=Usage(**usage.model_dump(exclude={"cost"})) if is_counted else None,
        cost=usage.cost,
        seconds=own if (own := as_number(trace.latency)) is not None and 0 <= own <= _MOST else reply.seconds,
    )


def _arguments(given: Any) -> Any:
    """A tool's one argument may be plain text, with braces in it."""
    is_object = isinstance(given, str) and given.lstrip().startswith("{")
    return tool_arguments(given) if is_object else as_value(given)


def _no_trace(problem: str, reply: Reply) -> CallError:
    return CallError(
        "CALL_FAILED",
        msg(
            'with agent.trace, a reply is {"answer": ..., "calls": [...]}, but here {problem}. Reply: {text}',
            problem,
            shorten(reply.text, 300),
        ),
    )
