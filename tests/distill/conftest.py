import pytest

from tests.distill.answers import REASON


@pytest.fixture
def shrunk(project):
    project.commit(f"Shrink the pool\n\n{REASON}", {"src/db.py": "POOL = 3\n"})
    return project


@pytest.fixture
def distill(project, api):
    """Turn distilling on, and run it against the mock."""
    project.mem("distill", "--enable", "api")
    return lambda *words, **options: project.mem("distill", *words, env=api.env, **options)
