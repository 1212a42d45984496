"""The three ways to reach an OpenAI API: the user's own client, arguments for one, or Amazon Bedrock."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from datetime import timedelta
from typing import Any, Literal

from typing_extensions import TypedDict

from ..._base.bridge import run_in_thread
from ..._base.extras import needs_extra
from .._provider_name import provider_of_openai_url
from .._validation import validate_region
from .content import Json

# Mantle serves these families under a path of their own.
_UNDER_OPENAI_PATH = tuple(f"openai.gpt-{family}" for family in ("5.", "6.", "6-", "daybreak-")) + (
    "google.gemma-4-",
    "xai.grok-4.",
)


class BedrockMantleConfig(TypedDict, total=False):
    """Sends an OpenAI provider's requests to Amazon Bedrock, each with a new short-lived token.

    Attributes:
        region: Defaults to that of `boto_session`, and then to boto3's.
        credentials_provider: Signs the token. Defaults to botocore's chain.
        expiry: The life of a token.
    """

    endpoint: Literal["bedrock-mantle", "bedrock-runtime"]
    region: str
    boto_session: Any
    credentials_provider: Any
    expiry: timedelta


class Connection:
    """A client is tied to an event loop and each sync call has its own, so every request gets a new client."""

    def __init__(self, client: Any, client_args: Json | None, bedrock: BedrockMantleConfig | None) -> None:
        if client is not None and client_args:
            raise ValueError("Only one of 'client' or 'client_args' can apply. Build the client with those arguments.")
        if client is not None and bedrock is not None:
            raise ValueError("'bedrock_mantle_config' cannot be combined with 'client'. Leave one of them out.")
        if bedrock is not None and (taken := sorted({"api_key", "base_url"}.intersection(client_args or ()))):
            raise ValueError(f"client_args must not contain {taken}: bedrock_mantle_config decides both.")
        self._client = client
        self._bedrock = bedrock

    def provider_name(self, client_args: Json) -> str | None:
        if self._bedrock is not None:
            return "bedrock"
        return provider_of_openai_url(client_args.get("base_url") if self._client is None else self._client.base_url)

    @asynccontextmanager
    async def open(self, client_class: Callable[..., Any], client_args: Json, model_id: str) -> AsyncIterator[Any]:
        if self._client is not None:
            yield self._client
            return
        if self._bedrock is not None:
            client_args = client_args | await run_in_thread(_bedrock_arguments, self._bedrock, model_id)
        async with sdk_client(client_class, client_args) as client:
            yield client


@asynccontextmanager
async def sdk_client(client_class: Callable[..., Any], client_args: Json) -> AsyncIterator[Any]:
    """Build a client for one request. Closing it would close a user's `http_client` too, so that stays open."""
    if client_args.get("http_client") is not None:
        yield client_class(**client_args)
    else:
        async with client_class(**client_args) as client:
            yield client


def _bedrock_arguments(config: BedrockMantleConfig, model_id: str) -> Json:
    region = _region(config)
    return {
        "base_url": _url(config.get("endpoint", "bedrock-mantle"), region, model_id),
        "api_key": _token(config, region),
    }


def _region(config: BedrockMantleConfig) -> str:
    import boto3

    region = config.get("region") or getattr(config.get("boto_session"), "region_name", None)
    if region := region or boto3.Session().region_name:
        return validate_region(region)
    raise ValueError("Could not resolve an AWS region. Set 'region' in bedrock_mantle_config, or AWS_DEFAULT_REGION.")


def _url(endpoint: str, region: str, model_id: str) -> str:
    if endpoint == "bedrock-mantle":
        return f"https://{endpoint}.{region}.api.aws{'/openai' if model_id.startswith(_UNDER_OPENAI_PATH) else ''}/v1"
    if endpoint == "bedrock-runtime":
        return f"https://{endpoint}.{region}.amazonaws.com/openai/v1"
    raise ValueError(f"Unknown Bedrock endpoint {endpoint!r}. The choices are 'bedrock-mantle' and 'bedrock-runtime'.")


def _token(config: BedrockMantleConfig, region: str) -> str:
    with needs_extra("openai"):
        from aws_bedrock_token_generator import provide_token

    options = {"aws_credentials_provider": config.get("credentials_provider"), "expiry": config.get("expiry")}
    try:
        token: str = provide_token(
            region=region, **{name: value for name, value in options.items() if value is not None}
        )
    except Exception as error:
        raise RuntimeError(f"No Bedrock token for {region} could be made from the AWS credentials: {error}") from error
    return token
