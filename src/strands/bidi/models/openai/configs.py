"""Settings of OpenAI Live."""

from typing import Any, Literal

from typing_extensions import Required, TypedDict

__all__ = ["OpenAILiveAudioConfig", "OpenAILiveResponsesDelegationConfig"]


class OpenAILiveAudioConfig(TypedDict, total=False):
    """The audio of OpenAI Live, which is mono PCM at one rate in both directions.

    Attributes:
        sample_rate: Samples per second, 24000 by default.
    """

    sample_rate: Literal[16000, 24000]


class OpenAILiveResponsesDelegationConfig(TypedDict, total=False):
    """The backend model, which reasons and calls the tools while the Live model talks.

    Attributes:
        type: Always "responses".
        model_id: A model of the Responses API.
        system_prompt: The backend's instructions. Without it, the backend gets the agent's system prompt.
        max_output_tokens: The most tokens that one backend response may have.
        reasoning: The `reasoning` setting of the Responses API, such as `{"effort": "low"}`.
        text: Its `text` setting, such as `{"verbosity": "low"}`.
        service_tier: Its `service_tier` setting.
    """

    type: Required[Literal["responses"]]
    model_id: Required[str]
    system_prompt: str
    max_output_tokens: int
    reasoning: dict[str, Any]
    text: dict[str, Any]
    service_tier: str
