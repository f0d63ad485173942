"""Records the traces in this folder, with the OpenTelemetry SDK, against the scripted provider.

    python -m tests.features.traces.record NAME

The project does not depend on what this needs: openai, opentelemetry-sdk and
opentelemetry-exporter-otlp-json-file, with the NAME's instrumentation in an environment of its own.

    genai, genai-events   opentelemetry-instrumentation-genai-openai 1.3b0
    genai-1.36            opentelemetry-instrumentation-openai-v2 2.3b0
    openinference         openinference-instrumentation-openai 0.1.81
"""

import json
import os
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import openai
from opentelemetry.exporter.otlp.json.file._log_exporter import FileLogExporter
from opentelemetry.exporter.otlp.json.file.trace_exporter import FileSpanExporter
from opentelemetry.sdk._logs import LoggerProvider
from opentelemetry.sdk._logs.export import BatchLogRecordProcessor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from tests.support.model_server import CallTool, ModelServer, Raw, Say, error
from tests.support.model_wires import WIRES

INSTRUMENTATIONS = {
    "genai": ("opentelemetry.instrumentation.genai.openai", "SPAN_ONLY"),
    "genai-events": ("opentelemetry.instrumentation.genai.openai", "EVENT_ONLY"),
    "genai-1.36": ("opentelemetry.instrumentation.openai_v2", "true"),
    "openinference": ("openinference.instrumentation.openai", ""),
}
WEATHER = {"name": "weather", "parameters": {"type": "object"}}
SKIES = {"北京": "晴", "Oslo": "snow"}


def respond(seen):
    if seen.last == "Fail.":
        return error(400, "refused")
    if seen.may_call_tools and not seen.has_tool_result:
        return CallTool("weather", {"city": "北京"}, more=[("weather", {"city": "Oslo"})])
    say = Say("北京晴，Oslo snow." if seen.has_tool_result else "Paris.", cached_tokens=40)
    if seen.provider != "openai":
        return say
    reply = WIRES["/v1/responses"].reply(say, seen)
    reply["output"][0]["status"] = "completed"  # as OpenAI sends it. Without it, a message is not recorded.
    return Raw(200, reply)


def said(*texts):
    turns = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]
    return [{"role": "system", "content": "Be brief."}, *turns]


def over_chat_completions(client):
    messages, tools = said("北京和 Oslo 天气如何？"), [{"type": "function", "function": WEATHER}]
    reply = client.chat.completions.create(model="m", messages=messages, tools=tools).choices[0].message
    messages.append(reply.model_dump(exclude_none=True))
    for call in reply.tool_calls:
        sky = SKIES[json.loads(call.function.arguments)["city"]]
        messages.append({"role": "tool", "tool_call_id": call.id, "content": sky})
    client.chat.completions.create(model="m", messages=messages, tools=tools)


def over_responses(client):
    items, tools = said("北京和 Oslo 天气如何？"), [{"type": "function", **WEATHER}]
    calls = client.responses.create(model="m", input=items, tools=tools).output
    items += [call.model_dump(exclude_none=True) for call in calls]
    for call in calls:
        sky = SKIES[json.loads(call.arguments)["city"]]
        items.append({"type": "function_call_output", "call_id": call.call_id, "output": sky})
    client.responses.create(model="m", input=items, tools=tools)


def main(name):
    module, os.environ["OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"] = INSTRUMENTATIONS[name]
    with Path(__file__).with_name(f"{name}.jsonl").open("w") as file, ModelServer(respond) as server:
        spans, logs = TracerProvider(), LoggerProvider()
        spans.add_span_processor(BatchSpanProcessor(FileSpanExporter(stream=file), max_export_batch_size=3))
        logs.add_log_record_processor(BatchLogRecordProcessor(FileLogExporter(stream=file), 60_000))
        import_module(module).OpenAIInstrumentor().instrument(tracer_provider=spans, logger_provider=logs)
        client, tracer = (
            openai.OpenAI(api_key="dummy", base_url=server.url_for("openai")),
            spans.get_tracer("app"),
        )
        with tracer.start_as_current_span("POST /ask"):
            over_chat_completions(client)
        if name != "genai-1.36":  # which does not see this API
            with tracer.start_as_current_span("POST /ask"):
                over_responses(client)
        dialogue = said("Capital of Italy?", "Rome.", "And of France?")
        usage = {"include_usage": True}
        list(client.chat.completions.create(model="m", messages=dialogue, stream=True, stream_options=usage))
        with suppress(openai.BadRequestError):
            client.chat.completions.create(model="m", messages=said("Fail."))
        tracer.start_span("GET /health").end()
        spans.shutdown()
        logs.shutdown()


if __name__ == "__main__":
    main(sys.argv[1])
