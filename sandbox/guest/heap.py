"""A new process must fault in every page that it allocates, which can take as long as the analysis itself."""

import ctypes
import mmap
from collections.abc import Generator

from . import wire

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_LARGEST_HEAP_BLOCK_MB = 30  # glibc maps anything past 32 MB by itself
_TOUCHED_AT_ONCE = 2 * wire.MB
_PLUG = 120 * 1024  # too small for glibc to map by itself
_MAX_PLUGS = 100_000


def plug_holes() -> None:
    """Loading leaves holes of untouched small pages, which malloc would hand out before the stock."""
    libc = ctypes.CDLL(None)
    if not hasattr(libc, "mallopt"):
        return
    libc.malloc_trim(0)
    libc.sbrk.restype = ctypes.c_void_p
    end = libc.sbrk(0)
    for _ in range(_MAX_PLUGS):
        libc.malloc(_PLUG)
        if libc.sbrk(0) != end:
            break


def prepare(stock: int) -> Generator[None, None, None]:
    """Leave glibc's malloc `stock` bytes of huge pages. Pauses before touching each."""
    libc = ctypes.CDLL(None)
    if not hasattr(libc, "mallopt"):
        return
    size = min(_LARGEST_HEAP_BLOCK_MB * wire.MB, max(stock // 2, _TOUCHED_AT_ONCE))
    libc.mallopt(_M_MMAP_THRESHOLD, size + wire.MB)
    libc.mallopt(_M_TRIM_THRESHOLD, 4 * size)
    libc.malloc.restype = ctypes.c_void_p
    blocks = [block for _ in range(2) if (block := libc.malloc(size))]
    for block in blocks:
        start = ctypes.c_void_p(block - block % mmap.PAGESIZE)
        libc.madvise(start, ctypes.c_size_t(size + mmap.PAGESIZE), mmap.MADV_HUGEPAGE)
    try:
        for block in blocks:
            for offset in range(0, size, _TOUCHED_AT_ONCE):
                yield
                ctypes.memset(block + offset, 0, min(_TOUCHED_AT_ONCE, size - offset))
    finally:
        for block in blocks:
            libc.free(ctypes.c_void_p(block))
