import pytest

from tests.background_tasks.office import STORES, Office


@pytest.fixture(params=STORES)
def office(request, tmp_path):
    return Office(request.param, tmp_path)


@pytest.fixture(params=STORES[1:])
def stored_office(request, tmp_path):
    return Office(request.param, tmp_path)
