"""The `Model` interface and its providers. A provider, and its SDK, load when first named."""

from typing import TYPE_CHECKING

from .._base.lazy import lazy_exports

if TYPE_CHECKING:
    from . import bedrock, model, routing
    from ._model_info import ModelCapabilities, ModelInfo, ModelLimits, PromptCaching
    from ._summarize import SummarizeResult
    from .anthropic import AnthropicModel as AnthropicModel
    from .bedrock import BedrockModel
    from .gemini import GeminiModel as GeminiModel
    from .litellm import LiteLLMModel as LiteLLMModel
    from .llamaapi import LlamaAPIModel as LlamaAPIModel
    from .llamacpp import LlamaCppModel as LlamaCppModel
    from .mistral import MistralModel as MistralModel
    from .model import BaseModelConfig, CacheConfig, CacheToolsConfig, Model
    from .ollama import OllamaModel as OllamaModel
    from .openai import OpenAIModel as OpenAIModel
    from .openai_responses import OpenAIResponsesModel as OpenAIResponsesModel
    from .routing import (
        CandidateInput,
        ClassifierStrategy,
        FallbackStrategy,
        ModelRouter,
        RoutingAttempt,
        RoutingCandidate,
        RoutingContext,
        RoutingStrategy,
    )
    from .sagemaker import SageMakerAIModel as SageMakerAIModel
    from .writer import WriterModel as WriterModel

# Providers that may need an extra are left out, so that `import *` works on a plain install.
__all__ = [
    "BaseModelConfig",
    "BedrockModel",
    "CacheConfig",
    "CacheToolsConfig",
    "CandidateInput",
    "ClassifierStrategy",
    "FallbackStrategy",
    "Model",
    "ModelCapabilities",
    "ModelInfo",
    "ModelLimits",
    "ModelRouter",
    "PromptCaching",
    "RoutingAttempt",
    "RoutingCandidate",
    "RoutingContext",
    "RoutingStrategy",
    "SummarizeResult",
    "bedrock",
    "model",
    "routing",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "._model_info": ["ModelCapabilities", "ModelInfo", "ModelLimits", "PromptCaching"],
        "._summarize": ["SummarizeResult"],
        ".anthropic": ["AnthropicModel"],
        ".bedrock": ["BedrockModel"],
        ".gemini": ["GeminiModel"],
        ".litellm": ["LiteLLMModel"],
        ".llamaapi": ["LlamaAPIModel"],
        ".llamacpp": ["LlamaCppModel"],
        ".mistral": ["MistralModel"],
        ".model": ["BaseModelConfig", "CacheConfig", "CacheToolsConfig", "Model"],
        ".ollama": ["OllamaModel"],
        ".openai": ["OpenAIModel"],
        ".openai_responses": ["OpenAIResponsesModel"],
        ".routing": [
            "CandidateInput",
            "ClassifierStrategy",
            "FallbackStrategy",
            "ModelRouter",
            "RoutingAttempt",
            "RoutingCandidate",
            "RoutingContext",
            "RoutingStrategy",
        ],
        ".sagemaker": ["SageMakerAIModel"],
        ".writer": ["WriterModel"],
    },
)
