"""What may stand unquoted in a shell command. Use `fullmatch`: `$` alone lets a final newline through."""

import re

LANGUAGE_PATTERN = re.compile(r"^[a-zA-Z0-9._-]+$")
ENV_KEY_PATTERN = re.compile(r"^[a-zA-Z_][a-zA-Z0-9_]*$")
