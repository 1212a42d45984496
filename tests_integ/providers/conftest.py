from tests_integ.servers.fixtures import one_certificate, server  # noqa: F401
