"""Fixtures for the tests that point an SDK at `http.Server`. A `conftest.py` imports them."""

import certifi
import pytest

from tests_integ.servers.http import Server


@pytest.fixture
def server():
    with Server() as running:
        yield running


@pytest.fixture(scope="module", autouse=True)
def one_certificate(tmp_path_factory):
    """Every SDK client loads the trusted certificates. With all of them that is most of these tests' time."""
    first, end, _ = certifi.contents().partition("-----END CERTIFICATE-----")
    trusted = tmp_path_factory.mktemp("certificates") / "trusted.pem"
    trusted.write_text(f"{first}{end}\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SSL_CERT_FILE", str(trusted))
        yield
