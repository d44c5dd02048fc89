"""Traces two conversations with the OpenTelemetry SDK, one in GenAI attributes and one in OpenInference's.

send_traces.py http URL TOKEN   exports each span by itself as it ends, with the SDK's own exporter
send_traces.py kafka BROKERS    writes the bytes that the Collector's Kafka exporter would, last span first
send_traces.py files FOLDER     saves them as otlp-traces.pb and otlp-logs.pb
"""

import json
import sys
from pathlib import Path

from confluent_kafka import Producer
from openinference.semconv.trace import MessageAttributes, SpanAttributes, ToolCallAttributes
from opentelemetry.exporter.otlp.proto.common.log_encoder import encode_logs
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.log_exporter import OTLPLogExporter
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.logs import Logger
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import InMemoryLogRecordExporter, SimpleLogRecordProcessor
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.trace import StatusCode, Tracer, set_span_in_context

REQUEST = "I am Mirela Vance, mirela.vance@postbox-mail.com. Please collect my fridge, it smells of marzipan."
ARGUMENTS = {"day": "Friday"}
REPLY = "Your pickup is booked."


def text(role: str, content: str) -> dict[str, object]:
    return {"role": role, "parts": [{"type": "text", "content": content}]}


def gen_ai_conversation(tracer: Tracer, logger: Logger) -> None:
    """Two turns, a trace each. Only the runs name the conversation, and only a log record says that it failed."""
    run = {"gen_ai.operation.name": "invoke_agent", "gen_ai.conversation.id": "otel-1", "user.id": "customer-9"}
    history = [text("user", REQUEST)]

    def chat(output: dict[str, object]) -> None:
        with tracer.start_as_current_span("chat m-1") as span:
            span.set_attributes({"gen_ai.operation.name": "chat", "gen_ai.request.model": "m-1"})
            span.set_attribute("gen_ai.input.messages", json.dumps(history))
            span.set_attribute("gen_ai.output.messages", json.dumps([output]))
        history.append(output)

    with tracer.start_as_current_span("invoke_agent rentals", attributes=run):
        chat(text("assistant", "Which day?"))
    history.append(text("user", "Friday."))
    with tracer.start_as_current_span("invoke_agent rentals", attributes=run) as root:
        call = {"type": "tool_call", "id": "c1", "name": "book_pickup", "arguments": ARGUMENTS}
        chat({"role": "assistant", "parts": [call]})
        with tracer.start_as_current_span("execute_tool book_pickup") as span:
            span.set_attributes({"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "book_pickup"})
            span.set_attribute("gen_ai.tool.call.id", "c1")
            span.set_status(StatusCode.ERROR, "no van on Friday")
            with tracer.start_as_current_span("SELECT vans", attributes={"db.system.name": "postgresql"}):
                pass
        result = {"type": "tool_call_response", "id": "c1", "response": "Error: no van on Friday"}
        # This call's content travels as structured values in a log record.
        details = {
            "gen_ai.input.messages": [*history, {"role": "tool", "parts": [result]}],
            "gen_ai.output.messages": [text("assistant", REPLY)],
        }
        with tracer.start_as_current_span("chat m-1", attributes={"gen_ai.operation.name": "chat"}):
            logger.emit(
                event_name="gen_ai.client.inference.operation.details", attributes=json.loads(json.dumps(details))
            )
    verdict = {
        "gen_ai.evaluation.name": "task_completion",
        "gen_ai.evaluation.score.label": "fail",
        "gen_ai.evaluation.explanation": "Mirela Vance has no booking.",
    }
    logger.emit(event_name="gen_ai.evaluation.result", attributes=verdict, context=set_span_in_context(root))


def open_inference_conversation(tracer: Tracer) -> None:
    """One turn that ends in a hand-off."""
    kind, asked, said = (
        SpanAttributes.OPENINFERENCE_SPAN_KIND,
        f"{SpanAttributes.LLM_INPUT_MESSAGES}.0",
        f"{SpanAttributes.LLM_OUTPUT_MESSAGES}.0",
    )
    call = f"{said}.{MessageAttributes.MESSAGE_TOOL_CALLS}.0"
    run = {
        kind: "AGENT",
        SpanAttributes.SESSION_ID: "otel-2",
        SpanAttributes.USER_ID: "customer-9",
        SpanAttributes.INPUT_VALUE: REQUEST,
        SpanAttributes.OUTPUT_VALUE: "A colleague will help.",
    }
    model = {
        kind: "LLM",
        f"{asked}.{MessageAttributes.MESSAGE_ROLE}": "user",
        f"{asked}.{MessageAttributes.MESSAGE_CONTENT}": REQUEST,
        f"{said}.{MessageAttributes.MESSAGE_ROLE}": "assistant",
        f"{call}.{ToolCallAttributes.TOOL_CALL_FUNCTION_NAME}": "transfer_to_human",
        f"{call}.{ToolCallAttributes.TOOL_CALL_FUNCTION_ARGUMENTS_JSON}": "{}",
    }
    tool = {kind: "TOOL", SpanAttributes.TOOL_NAME: "transfer_to_human", SpanAttributes.OUTPUT_VALUE: "queued"}
    with tracer.start_as_current_span("rentals", attributes=run):
        tracer.start_span("llm", attributes=model).end()
        tracer.start_span("tool", attributes=tool).end()


def main(mode: str, target: str, token: str = "") -> None:
    resource = Resource({"service.name": "rentals"})
    traces, logs = TracerProvider(resource=resource), LoggerProvider(resource=resource)
    spans, records = InMemorySpanExporter(), InMemoryLogRecordExporter()
    traces.add_span_processor(SimpleSpanProcessor(spans))
    logs.add_log_record_processor(SimpleLogRecordProcessor(records))
    if mode == "http":
        headers = {"Authorization": f"Bearer {token}"}
        exporter = OTLPSpanExporter(f"{target}/v1/traces", headers=headers, compression=Compression.Gzip, timeout=120)
        traces.add_span_processor(SimpleSpanProcessor(exporter))
        log_exporter = OTLPLogExporter(f"{target}/v1/logs", headers=headers, timeout=120)
        logs.add_log_record_processor(SimpleLogRecordProcessor(log_exporter))

    gen_ai_conversation(traces.get_tracer("example"), logs.get_logger("example"))
    open_inference_conversation(traces.get_tracer("example"))

    if mode == "kafka":
        producer = Producer({"bootstrap.servers": target})
        for record in records.get_finished_logs():
            producer.produce("pawl-events", encode_logs([record]).SerializeToString())
        for span in reversed(spans.get_finished_spans()):
            producer.produce("pawl-events", encode_spans([span]).SerializeToString())
        sys.exit(producer.flush(120))
    if mode == "files":
        Path(target, "otlp-traces.pb").write_bytes(encode_spans(spans.get_finished_spans()).SerializeToString())
        Path(target, "otlp-logs.pb").write_bytes(encode_logs(records.get_finished_logs()).SerializeToString())


if __name__ == "__main__":
    main(*sys.argv[1:])
