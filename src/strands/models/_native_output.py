"""The former name of `prompt_asking_for`, until its callers have moved."""

from ._output_schema import prompt_asking_for

with_schema_instructions = prompt_asking_for
