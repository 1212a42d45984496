"""The boto3 clients of storages and their search strategies."""

import threading
from typing import Any

from .._base.product import user_agent_extra

_building = threading.Lock()  # A client is safe to share between threads, but the session that builds it is not.


def aws_client(session: Any, service: str, config: Any, **options: Any) -> Any:
    """Build a client that names this SDK in its user agent."""
    from botocore.config import Config

    config = config or Config()
    with _building:
        return session.client(
            service, config=config.merge(Config(user_agent_extra=user_agent_extra(config))), **options
        )


class Connection:
    """Builds one client, on first use."""

    def __init__(self, service: str, session: Any, region: str | None, config: Any) -> None:
        self.session = session
        self.region = region
        self._service = service
        self._config = config
        self._lock = threading.Lock()
        self._client: Any = None

    def client(self) -> Any:
        with self._lock:
            if self._client is None:
                import boto3

                session = self.session or boto3.Session(region_name=self.region)
                self._client = aws_client(session, self._service, self._config)
            return self._client
