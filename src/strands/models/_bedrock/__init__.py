"""The parts of `BedrockModel`, which speaks the Converse API."""
