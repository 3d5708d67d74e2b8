"""A short hash, for ids and keys. Stored records depend on it, so it never changes."""

import hashlib


def digest(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode(errors="replace")).hexdigest()[:20]
