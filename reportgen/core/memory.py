"""Memory that a native library has freed, but that the process still holds."""

import ctypes
import sys


def release_freed_memory() -> None:
    """glibc keeps it for later use, but Python's small objects come from elsewhere and cannot use it."""
    if sys.platform == "linux":
        ctypes.CDLL(None).malloc_trim(0)
