"""The parts of `AnthropicModel`."""
