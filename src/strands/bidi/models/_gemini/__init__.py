"""The wire protocol of Gemini Live."""
