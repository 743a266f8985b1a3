import pytest
from support.endpoint import scripted


@pytest.fixture
def endpoint():
    with scripted() as script:
        yield script
