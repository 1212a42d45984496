from tests.approvals.counter import counter, layout  # noqa: F401
