"""Operations on a message history that conversation managers and the context manager share."""
