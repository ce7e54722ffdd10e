"""Keeps the C library's allocator from taking much more memory than the node uses. It changes only glibc's."""

import ctypes
import platform

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8  # from malloc.h
LARGE_BLOCK_BYTES, SPARE_BYTES = 1 << 19, 1 << 23


def restrain_allocator() -> None:
    """By default each thread reserves 64 MB, and freed large messages leave holes that the system never gets back."""
    if platform.libc_ver()[0] == "glibc":
        for option, value in ((_ARENA_MAX, 1), (_MMAP_THRESHOLD, LARGE_BLOCK_BYTES), (_TRIM_THRESHOLD, SPARE_BYTES)):
            ctypes.CDLL(None).mallopt(option, value)
