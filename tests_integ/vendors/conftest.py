import pytest

from tests_integ.servers.fixtures import one_certificate, server  # noqa: F401
from tests_integ.vendors.exchange import VENDORS, vendor_module


@pytest.fixture(params=VENDORS)
def vendor(request):
    return vendor_module(request.param)
