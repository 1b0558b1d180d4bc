"""How parts are compiled into one loop, and how that loop is cached.

A *kernel* is a NamedTuple of numbers and arrays whose methods run in compiled code. numba picks
the method by the tuple's class and inlines it, so a loop written once against `landscape.difference`
is as fast as one written for each landscape. Unlike jitclasses and functions passed as arguments,
this can be cached on disk.
"""

import functools
import gc
import hashlib
import inspect
import threading
import types
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core.boxing import unbox_tuple
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.extending import models, overload_method, register_jitable, register_model, typeof_impl, unbox
from numpy.typing import DTypeLike, NDArray

from driftlab.machinery.fingerprint import AROUND_THE_ENGINE, source_fingerprint
from driftlab.machinery.interrupts import heeding_interrupts

Class = TypeVar("Class", bound=type)
Function = TypeVar("Function", bound=Callable[..., Any])

# Without reference counting, which costs up to 70% in the loop. So compiled code cannot allocate.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_NEVER_COMPILED = (*AROUND_THE_ENGINE, "sweeps")
_IMPORTED_SOURCES = source_fingerprint(ignoring=_NEVER_COMPILED)
_CACHE_LINE_PAIR = 128
_lock = threading.Lock()
_by_kind: dict[Any, Any] = {}
_arities: dict[str, int] = {}
_fallbacks: dict[str, Callable[..., Any]] = {}


class Fragment(JITCodeLibrary):
    """Code that is only ever inlined. Optimising and assembling it by itself would nearly double the time to compile.

    These methods are private to numba. If it drops them, compiling is slower and nothing else changes.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        """Keep a copy to link, and have no machine code made of the original."""
        self._finalized = True
        self._shared_module = self._get_module_for_linking().clone()
        self._finalized = False
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"
        super()._finalize_final_module()


def compiler_into(library: type, base: Any = Compiler) -> type:
    """A `pipeline_class` for numba, which keeps the machine code in a library of this kind."""

    class Pipeline(base):
        def define_pipelines(self) -> Any:
            self.state.library = library(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
            return super().define_pipelines()

    return Pipeline


_INLINED = {**_OPTIONS, "forceinline": True, "pipeline_class": compiler_into(Fragment)}


class KernelType(numba.types.NamedTuple):
    """Methods are declared on this type alone, so that other people's named tuples stay as they are."""


register_model(KernelType)(models.TupleModel)
unbox(KernelType)(unbox_tuple)


def inlined(function: Function) -> Function:
    """Let compiled code call a plain function."""
    return register_jitable(**_INLINED)(function)


def kernel(cls: Class) -> Class:
    """Let compiled code call the methods of a NamedTuple.

    Across all kernels, methods of one name must take the same number of arguments, and no field may
    share that name.
    """
    typeof_impl.register(cls)(
        lambda value, context: KernelType([typeof_impl(v, context) for v in value], cls)
    )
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
    overload_method(KernelType, name, jit_options=_INLINED, strict=False)(find_method)


def scratch(size: int, dtype: DTypeLike) -> NDArray[Any]:
    """Zeros for one worker to write to, padded so that no two workers share a cache line."""
    margin = _CACHE_LINE_PAIR // np.dtype(dtype).itemsize
    return np.zeros(size + 2 * margin, dtype)[margin : margin + size]


def require_compiler() -> None:
    if numba.config.DISABLE_JIT:
        raise RuntimeError(
            "driftlab's engine exists only as compiled code; unset NUMBA_DISABLE_JIT to use it"
        )


def compile_for(function: Function, *arguments: object) -> Function:
    """The machine code of `function` for arguments of exactly these types. It releases the GIL."""
    require_compiler()
    key = function, _kind(arguments)
    if key not in _by_kind:
        with _lock:
            _by_kind[key] = _compile(function, tuple(map(numba.typeof, arguments)))
    return _by_kind[key]


def _kind(value: Any) -> Any:
    """What decides a value's type in numba. `typeof` itself takes longer than many a short simulation."""
    kind = type(value)
    if kind is np.ndarray:
        return value.dtype, value.ndim, value.flags.num
    if isinstance(value, tuple):
        return kind, *map(_kind, value)
    if kind in (float, bool) or (kind is int and abs(value) < 2**63):
        return kind
    return numba.typeof(value)


def compile_to_address(function: Callable[..., Any], signature: tuple[Any, ...]) -> int:
    """For a call from code that is compiled apart."""
    with _lock:
        (result,) = _compile(function, signature).overloads.values()
    return result.library.get_pointer_to_function(result.fndesc.llvm_func_name)


@contextmanager
def compiling() -> Iterator[None]:
    """The compiler makes millions of objects, and looking for cycles among them takes a sixth of its time."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        with heeding_interrupts():
            yield
    finally:
        if collecting:
            gc.enable()


def compiled(function: Function) -> Function:
    """Compile a function when it is first called, through the same cache."""

    @functools.wraps(function)
    def call(*arguments: object) -> Any:
        return compile_for(function, *arguments)(*arguments)

    return call  # type: ignore[return-value]


@functools.cache
@compiling()
def _compile(function: Any, signature: tuple[Any, ...]) -> Any:
    # numba notices edits to one file only, and processes that share an index can mix up its entries.
    # So each combination of sources and types gets a name, and with it cache files, of its own.
    digest = hashlib.sha256(f"{_IMPORTED_SOURCES}{signature}".encode()).hexdigest()[:16]
    renamed = types.FunctionType(function.__code__, function.__globals__, function.__name__)
    renamed.__qualname__ = f"{function.__name__}_{digest}"
    unedited = source_fingerprint(ignoring=_NEVER_COMPILED) == _IMPORTED_SOURCES
    cached = numba.njit(nogil=True, **_OPTIONS)(renamed)
    if unedited and all(map(_is_fingerprinted, signature)):
        # A damaged file can raise anything, and so can a folder that is full or read-only.
        with suppress(Exception):
            cached.enable_caching()
            try:
                cached.compile(signature)
            except Exception:
                cached.recompile()  # empties the cache's index
                cached.compile(signature)
    dispatcher = cached if cached.signatures else numba.njit(signature, nogil=True, **_OPTIONS)(renamed)
    dispatcher.disable_compile()
    return dispatcher


def _is_fingerprinted(kind: Any) -> bool:
    """False for a kernel written outside the package, whose edits the fingerprint would miss."""
    kind = kind.dtype if isinstance(kind, numba.types.CPointer) else kind
    if not isinstance(kind, numba.types.BaseNamedTuple):
        return True
    return kind.instance_class.__module__.startswith("driftlab.") and all(map(_is_fingerprinted, kind))
