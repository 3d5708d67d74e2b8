"""Makes our HTTP clients, which obey HTTPS_PROXY, HTTP_PROXY, NO_PROXY and SSL_CERT_FILE.

aiohttp's own `trust_env` would send passwords from `.netrc`, and misses `wss` addresses. The SDKs
on httpx2 and ddgs read these variables themselves, so the settings export those of `.env`.
"""

import math
import time
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from ipaddress import ip_address, ip_network
from typing import Any
from urllib.request import getproxies, proxy_bypass

import aiohttp
from yarl import URL


def open_session(timeout: aiohttp.ClientTimeout, **options: Any) -> aiohttp.ClientSession:
    """Opens a session on the running loop. `options` are those of `aiohttp.ClientSession`."""
    return aiohttp.ClientSession(connector=ProxyConnector(), timeout=timeout, **options)


def retry_after(header: str | None, *, default: float = 0, longest: float = 86_400) -> float:
    """Returns the seconds that a Retry-After header asks for, or `default` if it makes no sense."""
    with suppress(ValueError, OverflowError):
        date = parsedate_tz(header or "")
        seconds = max(mktime_tz(date) - time.time(), 0) if date else float(header or "")
        if 0 <= seconds < math.inf:
            return min(seconds, longest)
    return default


def proxy_for(address: URL | str) -> str | None:
    """Returns the proxy's URL for this address, or None to connect directly."""
    url, proxies = URL(address), getproxies()
    proxy = proxies.get("https" if url.scheme in ("https", "wss") else "http")
    if not proxy or _is_exempt(url, proxies.get("no", "")):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


class ProxyConnector(aiohttp.TCPConnector):
    """Chooses the proxy for each request, redirects too. Give it to an SDK that opens a session."""

    async def connect(
        self, req: aiohttp.ClientRequest, traces: list[Any], timeout: aiohttp.ClientTimeout
    ) -> aiohttp.connector.Connection:
        proxy = proxy_for(req.url)
        req.update_proxy(URL(proxy) if proxy else None, None, None)
        try:
            return await super().connect(req, traces, timeout)
        except aiohttp.ClientHttpProxyError as refusal:
            # Nothing was sent, and callers would take the proxy's status for the service's.
            cause = OSError(None, f"the proxy answered HTTP {refusal.status}")
            raise aiohttp.ClientProxyConnectionError(req.connection_key, cause) from None


def _is_exempt(url: URL, no_proxy: str) -> bool:
    """Adds the forms of NO_PROXY that httpx2 reads and urllib doesn't: networks and wildcards."""
    host = url.host or ""
    for entry in map(str.strip, no_proxy.lower().split(",")):
        if entry.startswith("*") and host.endswith(entry[1:]):
            return True
        with suppress(ValueError):
            if ip_address(host) in ip_network(entry, strict=False):
                return True
    return bool(proxy_bypass(f"{host}:{url.port}" if url.explicit_port else host))
