"""The three ways to reach an OpenAI API: the user's own client, arguments for one, or Amazon Bedrock."""

import os
import sys
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from datetime import timedelta
from functools import lru_cache
from typing import Any, Literal

from typing_extensions import TypedDict

from ..._base.bridge import run_in_thread
from ..._base.extras import needs_extra
from ...storage._aws import region_for_a_host
from .._provider_name import provider_of_openai_url
from .content import Json
from .kept_clients import KeptClient, is_from, kept_client

# Mantle serves these families under a path of their own.
_UNDER_OPENAI_PATH = tuple(f"openai.gpt-{family}" for family in ("5.", "6.", "6-", "daybreak-")) + (
    "google.gemma-4-",
    "xai.grok-4.",
)


class BedrockMantleConfig(TypedDict, total=False):
    """Sends an OpenAI provider's requests to Amazon Bedrock, each with a new short-lived token.

    Attributes:
        endpoint: Which of Bedrock's two OpenAI endpoints to use. Defaults to "bedrock-mantle".
        region: Defaults to that of `boto_session`, and then to boto3's.
        boto_session: Gives only the region.
        credentials_provider: Signs the token. Defaults to botocore's chain.
        expiry: The life of a token.
    """

    endpoint: Literal["bedrock-mantle", "bedrock-runtime"]
    region: str
    boto_session: Any
    credentials_provider: Any
    expiry: timedelta


class Connection:
    """Gives a client for each request."""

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

    def open(self, sdk: Any, client_args: Json, model_id: str) -> AbstractAsyncContextManager[Any]:
        if self._client is not None:
            return nullcontext(self._client)
        if self._bedrock is not None:
            return _bedrock_client(sdk, client_args, self._bedrock, model_id)
        return sdk_client(sdk, sdk.AsyncOpenAI, client_args, "openai")


def sdk_client(sdk: Any, client_class: Any, client_args: Json, package: str) -> AbstractAsyncContextManager[Any]:
    """Give a client of OpenAI's SDK for one request, or of Writer's, which is built the same way."""
    if client_args.get("http_client") is not None:
        return nullcontext(client_class(**client_args))  # Closing it would close the user's HTTP client too.

    async def build(kept: KeptClient) -> Any:
        arguments = client_args
        if is_from(client_class, package):
            arguments = {**client_args, "http_client": _new_http_client(sdk)}
        return await kept.closer.enter_async_context(client_class(**arguments))

    return kept_client(package, client_class, client_args, build)


@asynccontextmanager
async def _bedrock_client(
    sdk: Any, client_args: Json, config: BedrockMantleConfig, model_id: str
) -> AsyncIterator[Any]:
    """Each request has a token of its own, so its client is not kept."""
    arguments = client_args | await run_in_thread(_bedrock_arguments, config, model_id)
    if client_args.get("http_client") is not None:
        yield sdk.AsyncOpenAI(**arguments)
        return
    if is_from(sdk.AsyncOpenAI, "openai"):
        arguments["http_client"] = _new_http_client(sdk)
    async with sdk.AsyncOpenAI(**arguments) as client:
        yield client


def _new_http_client(sdk: Any) -> Any:
    http_class = sdk.DefaultAsyncHttpxClient
    return http_class(verify=_certificates(http_class, os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR")))


@lru_cache(maxsize=4)
def _certificates(http_class: type, *locations: str | None) -> Any:
    """Loading the trusted certificates is nearly all the cost of a new client. They are public, so all share them."""
    library = http_class.__mro__[1].__module__  # httpx or httpx2, by the SDK's version.
    return sys.modules[library].create_ssl_context()


def _bedrock_arguments(config: BedrockMantleConfig, model_id: str) -> Json:
    region = _region(config)
    return {
        "base_url": _url(config.get("endpoint", "bedrock-mantle"), region, model_id),
        "api_key": _token(config, region),
    }


def _region(config: BedrockMantleConfig) -> str:
    import boto3

    region = config.get("region") or getattr(config.get("boto_session"), "region_name", None)
    region = region or boto3.Session().region_name
    if not region:
        raise ValueError(
            "Could not resolve an AWS region. Set 'region' in bedrock_mantle_config, or AWS_DEFAULT_REGION."
        )
    return region_for_a_host(region)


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
