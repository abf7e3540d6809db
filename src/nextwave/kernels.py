"""How kernels are compiled, cached on disk and spread over the cores.

Kernels release the GIL and allocate nothing. That lets them do without numba's reference counts,
which threads would contend for. `parallel=True` is avoided: it aborts under concurrent callers.
"""

import hashlib
import logging
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.dispatcher import Dispatcher

from nextwave import lanes, progress

# A cast for kernels, which are compiled anew for each literal and each width of integer.
int64 = cast(Callable[[Any], int], np.int64)

# There is no `fastmath`: with it, a kernel rounds differently once it is loaded from disk.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}
_INNER: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}


def kernel[Function: Callable](function: Function) -> Function:
    """Compile `function` on its first call, and keep the result on disk."""
    compiled = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # no folder is writable: run uncached
        compiled._cache = _Cache(function)
    return cast(Function, compiled)


def subkernel[Function: Callable](function: Function) -> Function:
    """Compile `function` for kernels alone to call."""
    return cast(Function, numba.njit(**_INNER)(function))


def step[Function: Callable](function: Function) -> Function:
    """Like `subkernel`, for the body of a hot loop, where a call would cost more than the work."""
    return cast(Function, numba.njit(forceinline=True, **_INNER)(function))


def inlined[Function: Callable](function: Function) -> Function:
    """Like `subkernel`, for a function that returns a slice, which only inlining allows here."""
    return cast(Function, numba.njit(inline="always")(function))


def cores() -> int:
    """How many threads to use: NEXTWAVE_THREADS, or every core that this process may run on."""
    available = numba.config.NUMBA_DEFAULT_NUM_THREADS  # type: ignore[attr-defined]
    return max(1, int(os.environ.get("NEXTWAVE_THREADS") or available))


def in_chunks(work: Callable[[int, int], object], total: int, size: int, task: str = "") -> None:
    """Call `work(start, stop)` over `range(total)` on all cores.

    Chunks depend on `size` alone, so results do not depend on the number of threads.
    """
    if total <= size:
        work(0, total)
        return
    starts = range(0, total, size)
    with ThreadPoolExecutor(cores()) as pool:
        for start, _ in zip(starts, pool.map(lambda s: work(s, min(s + size, total)), starts)):
            if task:
                progress.report(task, min(start + size, total), total)


class _Cache(FunctionCache):
    """numba's cache notices edits to a kernel's own file. This one also watches its callees'."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        sources = sorted(_source_files(self._py_func) | {__file__, lanes.__file__})
        digest = hashlib.sha256(b"".join(Path(name).read_bytes() for name in sources))
        self._cache_file._source_stamp = digest.hexdigest()
        found = None  # numba's own method first imports its compiler, which takes half a second
        with self._guard_against_spurious_io_errors():
            found = self._load_overload(sig, target_context)
        if found is None:
            _announce_compiling()
        return found


def _source_files(function: Any) -> set[str]:
    named = (function.__globals__.get(name) for name in function.__code__.co_names)
    callees = [callee.py_func for callee in named if isinstance(callee, Dispatcher)]
    return {function.__code__.co_filename}.union(*map(_source_files, callees))


@cache
def _announce_compiling() -> None:
    logging.getLogger("nextwave").warning("Compiling for this machine. Later runs skip this.")
