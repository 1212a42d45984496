"""botocore refuses to send a field that is newer than it, and drops one from a reply."""

import functools

import botocore.session
import pytest


@functools.cache
def _known(service_name):
    service = botocore.session.get_session().get_service_model(service_name)
    members = (name for shape in service.shape_names for name in getattr(service.shape_for(shape), "members", ()))
    return {*service.shape_names, *members}


def needs_fields(*names, service="bedrock-runtime"):
    """Skip the test unless botocore knows these fields or shapes."""
    if unknown := sorted(set(names) - _known(service)):
        pytest.skip(f"this botocore is older than Bedrock's {', '.join(unknown)}")
