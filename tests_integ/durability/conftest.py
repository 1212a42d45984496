import uuid

import pytest

from tests_integ.durability.case import S3
from tests_integ.servers.postgres import postgres  # noqa: F401
from tests_integ.servers.s3 import s3, s3_server  # noqa: F401


@pytest.fixture
def new_bucket(request, tmp_path):
    """Give a function that makes an empty bucket or database for a kind of store."""

    def make(store):
        if store == "postgresql":
            return request.getfixturevalue("postgres").new_database()
        if store == "sqlite":
            return f"sqlite:///{tmp_path}/{uuid.uuid4().hex}.db"
        return request.getfixturevalue("s3").new_bucket() if store in S3 else "-"

    return make
