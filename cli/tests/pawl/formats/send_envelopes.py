"""Sends one conversation in each envelope, with confluent-kafka's serializers and the CloudEvents SDK.

send_envelopes.py BROKERS REGISTRY_URL PAWL_URL TOKEN
"""

import json
import sys
from datetime import UTC, datetime
from typing import Any
from urllib.request import Request, urlopen

from cloudevents.core.bindings import http, kafka
from cloudevents.core.v1.event import CloudEvent
from confluent_kafka import Producer
from confluent_kafka.schema_registry import (
    Schema,
    SchemaReference,
    SchemaRegistryClient,
    header_schema_id_serializer,
)
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

TOPIC = "pawl-events"
TIME = datetime(2026, 11, 24, 9, 14, tzinfo=UTC)
MESSAGES = [
    {"role": "user", "content": "I am Mirela Vance, mirela.vance@postbox-mail.com. Please collect my fridge."},
    {
        "role": "assistant",
        "tool_calls": [{"id": "c1", "function": {"name": "book_pickup", "arguments": '{"day":"Friday"}'}}],
    },
    {"role": "tool", "tool_call_id": "c1", "content": "Error: no van on Friday"},
    {"role": "assistant", "content": "Your pickup is booked."},
]


def record(name: str, /, **fields: object) -> dict[str, object]:
    return {"type": "record", "name": name, "fields": [{"name": key, "type": kind} for key, kind in fields.items()]}


CALL = record("Call", id="string", function=record("Function", name="string", arguments="string"))
MESSAGE = record(
    "example.Message",
    role="string",
    content=["null", "string"],
    tool_call_id=["null", "string"],
    tool_calls=["null", {"type": "array", "items": CALL}],
)
EVENT = record(
    "example.Event",
    id="string",
    occurred_at={"type": "long", "logicalType": "timestamp-micros"},
    kind={"type": "enum", "name": "Kind", "symbols": ["SUCCESS", "ESCALATION"]},
    messages={"type": "array", "items": "example.Message"},
)


def send_framed(producer: Producer, registry: SchemaRegistryClient) -> None:
    registry.register_schema("example/message", Schema(json.dumps(MESSAGE), "AVRO"))
    avro = Schema(json.dumps(EVENT), "AVRO", [SchemaReference("example.Message", "example/message", 1)])
    json_schema = json.dumps({"title": "Event", "type": "object"})
    prefixed: dict[str, Any] = {"subject.name.strategy.type": "TOPIC"}
    in_header = {**prefixed, "schema.id.serializer": header_schema_id_serializer}
    for name, serializer, time in [
        ("avro", AvroSerializer(registry, avro, conf=prefixed), TIME),
        ("avro-header", AvroSerializer(registry, avro, conf=in_header), TIME),
        ("json", JSONSerializer(json_schema, registry, conf=prefixed), TIME.isoformat()),
        ("json-header", JSONSerializer(json_schema, registry, conf=in_header), TIME.isoformat()),
    ]:
        headers: list[Any] = []
        event = {"id": name, "occurred_at": time, "kind": "ESCALATION", "messages": MESSAGES}
        value = serializer(event, SerializationContext(TOPIC, MessageField.VALUE, headers))
        producer.produce(TOPIC, value, headers=headers)


def cloud_event(case: str) -> CloudEvent:
    attributes = {"type": "com.example.case.escalated", "source": "/rentals", "subject": case, "time": TIME}
    return CloudEvent({**attributes, "datacontenttype": "application/json"}, {"messages": MESSAGES})


def main(brokers: str, registry_url: str, pawl_url: str, token: str) -> None:
    producer = Producer({"bootstrap.servers": brokers})
    send_framed(producer, SchemaRegistryClient({"url": registry_url, "basic.auth.user.info": "key:secret"}))
    for message in [
        kafka.to_binary_event(cloud_event("ce-kafka-binary")),
        kafka.to_structured_event(cloud_event("ce-kafka-structured")),
    ]:
        producer.produce(TOPIC, message.value, headers=list(message.headers.items()))
    for request in [
        http.to_binary_event(cloud_event("ce-http-binary")),
        http.to_structured_event(cloud_event("ce-http-structured")),
    ]:
        headers = {**request.headers, "Authorization": f"Bearer {token}"}
        urlopen(Request(f"{pawl_url}/v1/events", request.body, headers), timeout=120).close()
    sys.exit(producer.flush(120))


if __name__ == "__main__":
    main(*sys.argv[1:])
