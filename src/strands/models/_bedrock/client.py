"""The boto3 client behind a `BedrockModel`."""

from typing import Any

import botocore
from botocore.config import Config
from botocore.model import NoShapeFoundError

from ..._base.product import user_agent_extra
from ...storage._aws import reconnect_after_fork
from .._blocking.line import make_droppable
from .shortcuts import speed_up_requests

DEFAULT_READ_TIMEOUT = 120

# botocore's current name for each of its events. Every new client would otherwise work them out again.
_event_names: dict[str, str] = {}


def open_client(session: Any, region: str, endpoint_url: str | None, own: Config | None, api_key: str | None) -> Any:
    """Make a client whose config is the user's `own`, with a longer wait for a slow model unless that sets one."""
    signing = {"signature_version": botocore.UNSIGNED} if api_key else {}
    config = Config(read_timeout=DEFAULT_READ_TIMEOUT)
    for layer in filter(None, [own, Config(user_agent_extra=user_agent_extra(own), **signing)]):
        config = config.merge(layer)
    client = session.client(
        service_name="bedrock-runtime", region_name=region, endpoint_url=endpoint_url, config=config
    )

    if hasattr(client.meta.events, "_alias_name_cache"):
        client.meta.events._alias_name_cache = _event_names  # noqa: SLF001

    def present_key(request: Any, **_: Any) -> None:
        request.headers["Authorization"] = f"Bearer {api_key}"

    if api_key:
        client.meta.events.register("before-send.bedrock-runtime.*", present_key)
    return client


def fit_out(client: Any) -> Any:
    """Let a client cancel calls, survive a fork and send long histories quickly. It sends the same requests."""
    make_droppable(client)
    reconnect_after_fork(client)
    speed_up_requests(client)
    return client


def guardrail_image_formats(client: Any) -> list[str]:
    try:
        return list(client.meta.service_model.shape_for("GuardrailConverseImageFormat").enum)
    except NoShapeFoundError as error:
        raise RuntimeError("This botocore cannot show images to a guardrail. Run: pip install -U boto3") from error


def knows_native_output(client: Any) -> bool:
    """An older botocore refuses to send the field."""
    return "outputConfig" in client.meta.service_model.operation_model("Converse").input_shape.members
