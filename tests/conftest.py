import os

import pytest
from hypothesis import settings

from bot.settings import Settings

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def no_outside_settings():
    """A developer's own tokens and keys must not steer a test to a live service."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.lower() in Settings.model_fields and name != "DESKHAND_MODELS_DIR":
                patch.delenv(name)
        yield
