"""Gives back the memory of mapped files that were written and will seldom be read."""

import ctypes
import sys
from contextlib import suppress
from pathlib import Path

_PAGE_OUT = 21  # MADV_PAGEOUT, since Linux 5.4. It loses no data, whatever it is aimed at.


def page_out(folder: str, except_in: str) -> None:
    """Frees the mapped files in a folder of this name. Flush first: unsaved pages stay."""
    if sys.platform == "linux":
        with suppress(OSError):
            advise = ctypes.CDLL(None).madvise
            advise.argtypes = (ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int)
            for line in Path("/proc/self/maps").read_text("utf-8", "replace").splitlines():
                if f"/{folder}/" in line and f"/{except_in}/" not in line:
                    start, end = (int(address, 16) for address in line.split()[0].split("-"))
                    advise(start, end - start, _PAGE_OUT)
