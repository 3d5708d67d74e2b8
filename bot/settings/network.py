"""Puts the proxy and certificate settings where HTTP libraries read them: in the environment."""

import os
from collections.abc import Mapping
from pathlib import Path

from bot.settings.fields import SettingsError, is_whole_url

_PROXIES = ("HTTPS_PROXY", "HTTP_PROXY")
_CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR")


def export_network_settings(from_file: Mapping[str, str]) -> None:
    """Checks and exports them. Call it before aiohttp is imported, which loads the certificates."""

    def setting(name: str) -> str:
        spellings = (name.lower(), name)  # In the order that libraries prefer.
        written = (source.get(n, "") for source in (os.environ, from_file) for n in spellings)
        return next(filter(None, map(str.strip, written)), "")

    values = {name: setting(name) for name in (*_PROXIES, "NO_PROXY", *_CERTIFICATES)}
    for_all = setting("ALL_PROXY")
    for name in _PROXIES:
        if proxy := values[name] or ("" if for_all.startswith("socks") else for_all):
            values[name] = _proxy_url(name if values[name] else "ALL_PROXY", proxy)
    if file := values["SSL_CERT_FILE"]:
        values["SSL_CERT_FILE"] = _certificate_file(file)
    for name, value in values.items():
        # Libraries differ on which spelling wins, and on what an empty value means.
        for spelling in (name,) if name in _CERTIFICATES else (name, name.lower()):
            if value:
                os.environ[spelling] = value
            else:
                os.environ.pop(spelling, None)


def _proxy_url(name: str, written: str) -> str:
    url = written if "://" in written else f"http://{written}"
    if not is_whole_url(url):
        raise SettingsError(f"{name} must be an HTTP proxy, such as http://proxy.example.com:3128.")
    return url


def _certificate_file(written: str) -> str:
    path = Path(os.path.expanduser(written)).absolute()  # noqa: PTH111
    try:
        if b"CERTIFICATE-----" in path.read_bytes():
            return str(path)
    except OSError as error:
        raise SettingsError(f"Can't read SSL_CERT_FILE, {path}: {error.strerror}.") from None
    raise SettingsError(f"SSL_CERT_FILE must hold certificates in PEM format, and {path} has none.")
