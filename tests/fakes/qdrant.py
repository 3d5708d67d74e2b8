"""A stand-in for a Qdrant server."""

import threading
import warnings
from functools import cache

from qdrant_client import QdrantClient

from tests.fakes.schemas import Sent, record


class FakeQdrant:
    """qdrant-client's in-memory mode, made to outlive its callers and to serve one at a time."""

    def __init__(self):
        self._client = QdrantClient(":memory:")
        self._lock = threading.Lock()
        self.calls = []

    def close(self):
        pass

    def __getattr__(self, name):
        def call(*args, **kwargs):
            with self._lock, warnings.catch_warnings():
                warnings.simplefilter("ignore")  # It has no use for indexes and search settings.
                self.calls.append(name)
                _record_request(name, args, kwargs)
                return getattr(self._client, name)(*args, **kwargs)

        return call


class _Stopped(Exception):
    pass


def _record_request(name, args, kwargs):
    """Records what the call would send to a server, since the in-memory mode builds no request."""
    try:
        getattr(_stopping_client(), name)(*args, **kwargs)
    except _Stopped:
        pass
    except (AssertionError, TypeError, ValueError) as refusal:
        record(refusal)
        raise


@cache
def _stopping_client():
    def stop(request, _):
        url = request.url
        record(Sent("qdrant", request.method, url.path, dict(url.params), request.content))
        raise _Stopped

    client = QdrantClient("http://127.0.0.1", check_compatibility=False, trust_env=False)
    client.http.client.add_middleware(stop)
    return client
