import pytest
from support.drafts import Drafting


@pytest.fixture
def draft(project):
    return Drafting(project)
