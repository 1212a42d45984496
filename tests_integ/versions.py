"""For the few tests of things that an old but supported release of a dependency cannot do."""

from importlib.metadata import version

import pytest
from packaging.version import Version


def older_than(package, release):
    return Version(version(package)) < Version(release)


def needs(package, release, reason):
    if older_than(package, release):
        pytest.skip(f"before {package} {release}, {reason}")
