import certifi
import pytest

from tests_integ.servers.http import Server
from tests_integ.vendors.exchange import VENDORS, vendor_module


@pytest.fixture(params=VENDORS)
def vendor(request):
    return vendor_module(request.param)


@pytest.fixture
def server():
    with Server() as running:
        yield running


@pytest.fixture(autouse=True)
def one_certificate(monkeypatch, tmp_path):
    """Every SDK client loads the trusted certificates. With all of them that is most of these tests' time."""
    first, end, _ = certifi.contents().partition("-----END CERTIFICATE-----")
    (tmp_path / "trusted.pem").write_text(f"{first}{end}\n")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "trusted.pem"))
