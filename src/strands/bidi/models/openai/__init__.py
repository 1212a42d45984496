"""Bidirectional models of OpenAI."""
