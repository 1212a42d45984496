"""The wire protocol of OpenAI Live."""
