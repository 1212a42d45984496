"""What a steering handler can decide."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field


class Proceed(BaseModel):
    """Let the tool run, or the reply stand. `reason` is only logged."""

    type: Literal["proceed"] = "proceed"
    reason: str


class Guide(BaseModel):
    """Cancel the tool call, or drop the reply, and tell the model `reason`."""

    type: Literal["guide"] = "guide"
    reason: str


class Interrupt(BaseModel):
    """Pause, and show a person `reason` so that they can decide on the tool call."""

    type: Literal["interrupt"] = "interrupt"
    reason: str


ModelSteeringAction = Annotated[Proceed | Guide, Field(discriminator="type")]
ToolSteeringAction = Annotated[Proceed | Guide | Interrupt, Field(discriminator="type")]
