"""Takes plain JSON past botocore's walks over the service's shapes, which cost more than all the rest of a call.

botocore checks and converts every field of a request, so its work grows with the square of a run's length. A message
of text and tool calls looks the same on the wire as in Python, and so do most events of a response. Those go
straight to `json`. Everything else is left to botocore, so the bytes sent and the errors raised stay the same.

botocore has no public place for this. If its private attributes move, calls are only slower.
"""

import contextlib
import json
from typing import Any

from botocore.exceptions import ParamValidationError

_OPERATIONS = ("Converse", "ConverseStream")
_CALL_FIELDS = {"toolUseId", "name", "input"}
_RESULT_FIELDS = {"toolUseId", "content", "status"}
# The events whose fields are all plain, with those fields.
_PLAIN_EVENTS = {"messageStart": {"role"}, "contentBlockStop": {"contentBlockIndex"}, "messageStop": {"stopReason"}}
_PADDING = "p"  # Bedrock adds this field to each event. It is not part of the API.


def speed_up_requests(client: Any) -> None:
    serializer = getattr(client, "_serializer", None)
    if type(serializer).__module__.startswith("botocore."):
        client._serializer = _Serializer(serializer)  # noqa: SLF001


def speed_up_deltas(stream: Any) -> None:
    parser = getattr(stream, "_parser", None)
    if type(parser).__module__.startswith("botocore."):
        stream._parser = _Parser(parser)  # noqa: SLF001


class _Serializer:
    """Stands in for a client's serializer. Event hooks and instrumentors still see the whole request."""

    def __init__(self, botocores: Any) -> None:
        self._botocores = botocores

    def __getattr__(self, name: str) -> Any:
        return getattr(self._botocores, name)

    def serialize_to_request(self, parameters: dict[str, Any], operation: Any) -> Any:
        if operation.name in _OPERATIONS and type(parameters.get("messages")) is list:
            try:
                return self._with_plain_messages_spliced_in(parameters, operation)
            except (ParamValidationError, AttributeError, KeyError, TypeError, ValueError):
                pass  # Given the whole request, botocore names the field that is wrong.
        return self._botocores.serialize_to_request(parameters, operation)

    def _with_plain_messages_spliced_in(self, parameters: dict[str, Any], operation: Any) -> Any:
        messages = list(parameters["messages"])
        others = [position for position, message in enumerate(messages) if not _is_plain(message)]
        shortened = {**parameters, "messages": [messages[position] for position in others]}
        request = self._botocores.serialize_to_request(shortened, operation)
        body = json.loads(request["body"])
        for position, converted in zip(others, body["messages"], strict=True):
            messages[position] = converted
        body["messages"] = messages
        request["body"] = json.dumps(body, check_circular=False).encode()
        return request


def _is_plain(message: dict[str, Any]) -> bool:
    content = message["content"]
    if len(message) != 2 or type(message["role"]) is not str or type(content) is not list:
        return False
    for block in content:
        if len(block) != 1:
            return False
        if "toolUse" in block:
            call = block["toolUse"]
            if call.keys() != _CALL_FIELDS or not (_is_name(call["toolUseId"]) and _is_name(call["name"])):
                return False
        elif "toolResult" in block:
            if not _is_plain_result(block["toolResult"]):
                return False
        elif type(block.get("text")) is not str:
            return False
    return True


def _is_plain_result(result: dict[str, Any]) -> bool:
    if not (result.keys() <= _RESULT_FIELDS and _is_name(result["toolUseId"])):
        return False
    if type(result.get("status", "")) is not str or type(result["content"]) is not list:
        return False
    for item in result["content"]:
        if len(item) != 1 or not (type(item.get("text")) is str or type(item.get("json")) is dict):
            return False
    return True


def _is_name(value: Any) -> bool:
    return type(value) is str and value != ""


class _Parser:
    """Stands in for the parser of one stream. botocore still reads the frames and checks their checksums."""

    def __init__(self, botocores: Any) -> None:
        self._botocores = botocores

    def parse(self, frame: dict[str, Any], shape: Any) -> Any:
        kind = frame["headers"].get(":event-type")
        if kind == "contentBlockDelta" or kind in _PLAIN_EVENTS:
            with contextlib.suppress(AttributeError, KeyError, TypeError, ValueError):
                event = json.loads(frame["body"].decode())
                event.pop(_PADDING, None)
                if _is_plain_delta(event) if kind == "contentBlockDelta" else event.keys() == _PLAIN_EVENTS[kind]:
                    return {kind: event}
        return self._botocores.parse(frame, shape)


def _is_plain_delta(event: dict[str, Any]) -> bool:
    delta = event["delta"]
    if event.keys() != {"delta", "contentBlockIndex"} or len(delta) != 1:
        return False
    return type(delta.get("text")) is str or delta["toolUse"].keys() == {"input"}
