"""The two ways in which graftree compiles a function."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

_log = logging.getLogger("graftree")


class _CompilationNotice(event.Listener):  # type: ignore[misc]
    """Says once, on standard error, why a first run is slow."""

    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("graftree"):
            self.said = True
            _log.warning(
                "graftree is compiling. That takes up to half a minute, once after installing."
            )

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompilationNotice())


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It is cached on disk, and releases the GIL."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def inlined(function: Function) -> Function:
    """Compile a helper of kernels. It cannot allocate, so it skips atomic reference counts."""
    options = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(forceinline=True, error_model="numpy", **options)(function))


@inlined
def at(index: Any) -> Any:
    """An index known not to be negative, which spares hot loops the check for wrapping."""
    return np.uint64(index)
