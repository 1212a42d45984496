"""What vector search asks of an embedding model."""

from abc import ABC, abstractmethod


class Embedder(ABC):
    """Places texts so that those of like meaning lie close together."""

    @abstractmethod
    async def embed(self, text: str) -> list[float]:
        """Give the text's vector, which has the same length for every text.

        Args:
            text: An entry that is being indexed, or a query.
        """
