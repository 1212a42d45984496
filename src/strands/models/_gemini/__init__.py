"""The parts of `GeminiModel`."""
