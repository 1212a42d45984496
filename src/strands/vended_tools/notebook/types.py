"""The defaults of the notebook tool."""

DEFAULT_NOTEBOOK_DESCRIPTION = (
    "Keep plans and findings in named pages of text, which last even when this conversation is shortened. "
    "A notebook called 'default' is always there; create others before you write to them."
)
