"""How parts are compiled into one loop, and how that loop is cached.

A *kernel* is a NamedTuple of numbers and arrays whose methods run in compiled code. numba picks
the method by the tuple's class and inlines it, so a loop written once against `landscape.difference`
is as fast as one written for each landscape. Unlike jitclasses and functions passed as arguments,
this can be cached on disk.
"""

import functools
import hashlib
import inspect
import threading
import types
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import numba
import numpy as np
from numba.extending import overload_method, register_jitable
from numpy.typing import DTypeLike, NDArray

from driftlab.fingerprint import source_fingerprint

Class = TypeVar("Class", bound=type)
Function = TypeVar("Function", bound=Callable[..., Any])

# Without reference counting, which costs up to 70% in the loop. So compiled code cannot allocate.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_INLINED = {**_OPTIONS, "forceinline": True}
_NEVER_COMPILED = ("cli.py", "publishing", "plot", "evidence", "sweeps", "networks", "__init__.py")
_IMPORTED_SOURCES = source_fingerprint(ignoring=_NEVER_COMPILED)
_CACHE_LINE_PAIR = 128
_lock = threading.Lock()
_arities: dict[str, int] = {}
_fallbacks: dict[str, Callable[..., Any]] = {}


def inlined(function: Function) -> Function:
    """Let compiled code call a plain function."""
    return register_jitable(**_INLINED)(function)


def kernel(cls: Class) -> Class:
    """Let compiled code call the methods of a NamedTuple.

    Across all kernels, methods of one name must take the same number of arguments, and no field may
    share that name.
    """
    for name, method in inspect.getmembers(cls, inspect.isfunction):
        if not name.startswith("_"):
            _dispatch_by_class(name, inspect.signature(method))
    return cls


def optional(method: Function) -> Function:
    """Mark a method of a protocol that kernels may leave out. Compiled code then runs this body."""
    _fallbacks[method.__name__] = method
    _dispatch_by_class(method.__name__, inspect.signature(method))
    return method


def _dispatch_by_class(name: str, signature: inspect.Signature) -> None:
    if name in _arities:
        if _arities[name] != len(signature.parameters):
            raise TypeError(f"another kernel has a method {name!r} with a different number of arguments")
        return
    _arities[name] = len(signature.parameters)

    def find_method(self: Any, *args: Any, **kwargs: Any) -> Any:
        return getattr(self.instance_class, name, _fallbacks.get(name))

    find_method.__signature__ = signature  # type: ignore[attr-defined]
    overload_method(numba.types.BaseNamedTuple, name, jit_options=_INLINED, strict=False)(find_method)


def scratch(size: int, dtype: DTypeLike) -> NDArray[Any]:
    """Zeros for one worker to write to, padded so that no two workers share a cache line."""
    margin = _CACHE_LINE_PAIR // np.dtype(dtype).itemsize
    return np.zeros(size + 2 * margin, dtype)[margin : margin + size]


def compile_for(function: Function, *arguments: object) -> Function:
    """The machine code of `function` for arguments of exactly these types. It releases the GIL."""
    signature = tuple(numba.typeof(argument) for argument in arguments)
    with _lock:
        return _compile(function, signature)


def compiled(function: Function) -> Function:
    """Compile a function when it is first called, through the same cache."""

    @functools.wraps(function)
    def call(*arguments: object) -> Any:
        return compile_for(function, *arguments)(*arguments)

    return call  # type: ignore[return-value]


@functools.cache
def _compile(function: Any, signature: tuple[Any, ...]) -> Any:
    # numba notices edits to one file only, and processes that share an index can mix up its entries.
    # So each combination of sources and types gets a name, and with it cache files, of its own.
    digest = hashlib.sha256(f"{_IMPORTED_SOURCES}{signature}".encode()).hexdigest()[:16]
    renamed = types.FunctionType(function.__code__, function.__globals__, function.__name__)
    renamed.__qualname__ = f"{function.__name__}_{digest}"
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(renamed)
    unedited = source_fingerprint(ignoring=_NEVER_COMPILED) == _IMPORTED_SOURCES
    if unedited and all(map(_is_fingerprinted, signature)):
        with suppress(RuntimeError):  # no folder is writable
            dispatcher.enable_caching()
    dispatcher.compile(signature)
    dispatcher.disable_compile()
    return dispatcher


def _is_fingerprinted(kind: Any) -> bool:
    """False for a kernel written outside the package, whose edits the fingerprint would miss."""
    if not isinstance(kind, numba.types.BaseNamedTuple):
        return True
    return kind.instance_class.__module__.startswith("driftlab.") and all(map(_is_fingerprinted, kind))
