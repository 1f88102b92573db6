"""Keeps a process that runs for months from holding on to all that its busiest moment took.

The C library of most Linux systems, glibc, keeps freed memory for later, in a separate heap for each thread.
It can be told not to. With any other, only Python's own part is done.
"""

import ctypes
import gc
import os
from functools import cache

from scrapers.text.remembering import forget_all

# From glibc's malloc.h.
_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """Have all threads allocate from one heap, so that each can use what another has freed. Call before any starts."""
    if glibc := _glibc():
        glibc.mallopt(_M_ARENA_MAX, 1)


def give_back() -> None:
    """Drop what reading a page left behind, and return the memory that is then free to the system."""
    forget_all()
    gc.collect()
    if glibc := _glibc():
        glibc.malloc_trim(ctypes.c_size_t(0))


@cache
def _glibc() -> ctypes.CDLL | None:
    """Return this process's C library, if it is glibc."""
    try:
        return ctypes.CDLL(None) if os.confstr("CS_GNU_LIBC_VERSION") else None
    except (AttributeError, ValueError, OSError):
        # Windows has no confstr, macOS doesn't know the name, and musl refuses it.
        return None
