"""The values that an agent keeps beside its history, and never shows to the model."""

from ..types.json_dict import JSONSerializableDict

AgentState = JSONSerializableDict
