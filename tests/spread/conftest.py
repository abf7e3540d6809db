import pytest

import nextwave
from nextwave.simulation import demo


@pytest.fixture(scope="session")
def site():
    return demo()


@pytest.fixture(scope="session")
def site_model(site):
    return nextwave.Recommender().fit(*site)
