import threading

import pytest

from knowledge.config import SourceConfig
from knowledge.sources.configured import ConfiguredSource
from knowledge.sources.fetching import fetch_all
from knowledge.sources.kinds import Fetch


def fetched(source, thorough=True):
    fetch_all([source], Fetch(threading.Event(), thorough=thorough))
    return source.scan()


def text_of(source, path):
    return "\n".join(section.text for section in source.read(path).sections)


def reasons(files):
    return {file.path: file.reason for file in files}


@pytest.fixture
def configured(tmp_path):
    def source(kind, location, seconds=0, has_audience=True, **options):
        config = SourceConfig(
            kind, location, seconds=seconds, options=options, has_audience=has_audience
        )
        return ConfiguredSource(config, tmp_path / "copy", {}, [])

    return source
