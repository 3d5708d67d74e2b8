import os
from pathlib import Path

import pytest
from hypothesis import settings

from bot.settings.environment import Settings
from tests.fakes import schemas
from tests.offline import sitecustomize

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")
schemas.recording = True


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown():
    """Fails a test that sent what a schema forbids. As a hook, it runs after every fixture."""
    try:
        return (yield)
    finally:
        if found := schemas.mismatches():
            pytest.fail("\n".join(dict.fromkeys(found)), pytrace=False)


@pytest.fixture(scope="session", autouse=True)
def no_outside_settings():
    """A developer's own tokens and keys must not steer a test to a live service."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.lower() in Settings.model_fields and name != "DESKHAND_MODELS_DIR":
                patch.delenv(name)
        patch.setenv("PYTHONPATH", str(Path(sitecustomize.__file__).parent), prepend=os.pathsep)
        yield


@pytest.fixture(scope="session")
def postgres():
    """A running cluster. `postgres.new_database()` gives the URL of an empty database."""
    from tests.postgres import Postgres, postgres_programs

    if not postgres_programs():
        required = os.environ.get("DESKHAND_TEST_REQUIRE_SERVICES") == "1"
        (pytest.fail if required else pytest.skip)("PostgreSQL's initdb is not installed")
    with Postgres() as cluster:
        yield cluster
