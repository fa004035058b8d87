import pytest


@pytest.fixture
def node(launch):
    """Explore shows a whole deployment's posts, so each test has its own."""
    return launch(HUBBUB_TRAIN_HOURS=5000)


@pytest.fixture
def visitor(world, node):
    return world.api(node)
