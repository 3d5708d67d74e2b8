"""Gives back the memory of mapped files that were written and will seldom be read."""

import ctypes
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

_PAGE_OUT = 21  # MADV_PAGEOUT, since Linux 5.4. It loses no data, whatever it is aimed at.


def page_out(is_cold: Callable[[str], bool]) -> None:
    """Frees the mapped files whose paths `is_cold` picks. Flush first: unsaved pages stay."""
    if sys.platform == "linux":
        with suppress(OSError):
            advise = ctypes.CDLL(None).madvise
            advise.argtypes = (ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int)
            for line in Path("/proc/self/maps").read_text("utf-8", "replace").splitlines():
                if is_cold(line[line.find("/") :]):
                    start, end = (int(address, 16) for address in line.split()[0].split("-"))
                    advise(start, end - start, _PAGE_OUT)
