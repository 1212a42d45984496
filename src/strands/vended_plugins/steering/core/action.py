"""What a steering handler can decide."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field


class Proceed(BaseModel):
    """Let the tool run, or the reply stand. `reason` is only logged."""

    type: Literal["proceed"] = "proceed"
    """Tells the actions apart in their JSON form."""
    reason: str
    """A note for yourself. Neither the model nor a person is shown it."""


class Guide(BaseModel):
    """Cancel the tool call, or drop the reply, and tell the model `reason`."""

    type: Literal["guide"] = "guide"
    """Tells the actions apart in their JSON form."""
    reason: str
    """What the model should do instead."""


class Interrupt(BaseModel):
    """Pause, and show a person `reason` so that they can decide on the tool call."""

    type: Literal["interrupt"] = "interrupt"
    """Tells the actions apart in their JSON form."""
    reason: str
    """What is at stake. It is the "message" in the `reason` of the question."""


ModelSteeringAction = Annotated[Proceed | Guide, Field(discriminator="type")]
ToolSteeringAction = Annotated[Proceed | Guide | Interrupt, Field(discriminator="type")]
