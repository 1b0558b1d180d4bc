"""A function together with everything that it reads, frozen at one moment.

A notebook rebinds its variables all the time. Without a snapshot, a model made earlier would change with them,
and no stored result could be matched to its function.
"""

import builtins
import contextlib
import copy
import hashlib
import inspect
import types
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

#: numba has its own version of what these offer.
LIBRARIES = ("builtins", "cmath", "math", "numba", "numpy", "operator", "random", "scipy")
#: Functions of ours that have a compiled version of their own.
COMPILED_APART: set[Any] = set()


@dataclass(frozen=True)
class Snapshot:
    function: types.FunctionType = field(compare=False)
    #: The copies of the user's other functions that it calls.
    helpers: list[types.FunctionType] = field(compare=False)
    #: A hash of code and values. Names, comments and line numbers of the function do not enter it.
    digest: str
    #: What the digest knows only by its address in memory: classes, and helpers made by `numba.vectorize`.
    unhashed: tuple[str, ...]


def snapshot(function: types.FunctionType) -> Snapshot:
    copier = _Copier()
    frozen = copier.copy_of_function(function)
    return Snapshot(frozen, [*copier.copies.values()][1:], copier.hash.hexdigest(), tuple(copier.unhashed))


class _Copier:
    def __init__(self) -> None:
        self.copies: dict[types.FunctionType, types.FunctionType] = {}
        self.hash = hashlib.sha256()
        self.unhashed: list[str] = []

    def note(self, *facts: object) -> None:
        self.hash.update(repr(facts).encode())

    def copy_of(self, value: Any, attributes: tuple[str, ...]) -> Any:
        """`attributes` are the names that the code may look up in a module."""
        value = getattr(value, "py_func", value)  # one that the user has compiled already
        if isinstance(value, types.FunctionType) and value in COMPILED_APART:
            self.note(value.__module__, value.__name__)
            return value
        if isinstance(value, types.FunctionType) and not _from_library(value.__module__):
            return self.copy_of_function(value)
        if isinstance(value, types.ModuleType) and not _from_library(value.__name__):
            return self._copy_of_module(value, attributes)
        if isinstance(value, list):  # compiled code can read an array, but not a list
            with contextlib.suppress(ValueError):
                value = np.array(value)
        if isinstance(value, np.ndarray):
            self.note(value.dtype.descr, value.shape, hashlib.sha256(value.tobytes()).digest())
            value = value.copy()
            value.flags.writeable = False
        elif isinstance(value, tuple):
            self.note(getattr(value, "_fields", len(value)))
            entries = [self.copy_of(entry, attributes) for entry in value]
            value = getattr(value, "_make", tuple)(entries)
        elif callable(value) and not _from_library(_home_of(value)):
            self.note(id(value))  # its next version has the same name
            self.unhashed.append(getattr(value, "__name__", type(value).__name__))
        else:
            self.note(getattr(value, "__module__", ""), getattr(value, "__name__", value))
        return value

    def copy_of_function(self, function: types.FunctionType) -> types.FunctionType:
        if function in self.copies:
            self.note("again", list(self.copies).index(function))
            return self.copies[function]
        codes = list(_nested(function.__code__))
        names = tuple(dict.fromkeys(name for code in codes for name in code.co_names))
        cells = tuple(types.CellType() for _ in function.__closure__ or ())
        namespace = {"__name__": function.__module__, "__builtins__": builtins}
        frozen = types.FunctionType(function.__code__, namespace, closure=cells)
        self.copies[function] = frozen
        for code in codes:
            constants = [_in_order(constant) for constant in code.co_consts if not inspect.iscode(constant)]
            self.note(code.co_code, code.co_names, code.co_exceptiontable, constants)
        for name in names:
            if name in function.__globals__:
                frozen.__globals__[name] = self.copy_of(function.__globals__[name], names)
        for cell, original in zip(cells, function.__closure__ or (), strict=True):
            cell.cell_contents = self.copy_of(original.cell_contents, names)
        frozen.__defaults__ = self.copy_of(function.__defaults__, names)
        frozen.__kwdefaults__ = copy.deepcopy(function.__kwdefaults__)
        self.note(frozen.__kwdefaults__)
        return frozen

    def _copy_of_module(self, module: types.ModuleType, attributes: tuple[str, ...]) -> types.ModuleType:
        frozen = types.ModuleType(f"{module.__name__} as it was")
        for name in attributes:
            if name in vars(module):
                others = tuple(other for other in attributes if other != name)
                setattr(frozen, name, self.copy_of(vars(module)[name], others))
        return frozen


def _home_of(value: Any) -> str:
    return "numpy" if isinstance(value, np.ufunc) else getattr(value, "__module__", "")


def _from_library(module: str | None) -> bool:
    return (module or "").partition(".")[0] in LIBRARIES


def _nested(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in filter(inspect.iscode, code.co_consts):
        yield from _nested(constant)


def _in_order(constant: object) -> object:
    """A set prints in another order in each process."""
    return sorted(map(repr, constant)) if isinstance(constant, frozenset) else constant
