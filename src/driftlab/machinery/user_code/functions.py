"""Compiling a user's function, calling it from the loop, and explaining when it misbehaves.

The loop calls it by its address, so that the loop itself stays cached. No exception crosses such a call: the function
answers NaN instead, the loop stops, and Python calls it once more on the same argument to learn why.
"""

import functools
import inspect
import math
import pickle
import types
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic
from numpy.typing import NDArray

from driftlab.machinery.arguments import quoted
from driftlab.machinery.compiling import kernel, scratch
from driftlab.machinery.user_code.base import CAREFUL, REMEMBERED, UserCode, compiling_for_user, with_helpers
from driftlab.machinery.user_code.snapshots import Snapshot, snapshot

LARGEST_EXACT = 2**53
BITS, NUMBER = numba.int64[::1], numba.float64
RANDOM = {
    "RandomGenerator": "It must be deterministic, so it cannot draw random numbers. For noise, see PriorNoise"
}

_callers: "weakref.WeakValueDictionary[int, UserFunction]" = weakref.WeakValueDictionary()


class OutOfRange(Exception):
    """Compiled code cannot build a message; `explaining` does."""


@intrinsic
def _call(typing_context: Any, address: Any, argument: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array = context.make_array(signature.args[1])(context, builder, values[1])
        kind = ir.FunctionType(ir.DoubleType(), [array.data.type, array.nitems.type])
        return builder.call(builder.inttoptr(values[0], kind.as_pointer()), [array.data, array.nitems])

    return numba.float64(address, argument), generate


@kernel
class Call(NamedTuple):
    """Fill `argument`, then ask for the `answer`."""

    address: int
    caller: int
    lowest: float
    highest: float
    argument: NDArray[Any]
    failed: NDArray[np.uint8]

    def answer(self) -> float:
        value = _call(self.address, self.argument)
        if not self.lowest <= value <= self.highest:
            self.failed[0] = 1
            raise OutOfRange
        return value


class MachineCode:
    def __init__(self, frozen: Snapshot, takes: Any) -> None:
        self.dispatcher = jitted = numba.njit(**CAREFUL)(with_helpers(frozen))

        def of_bits(data: Any, size: int) -> Any:
            return jitted(numba.carray(data, size).astype(np.int64))  # a copy, and one that can go negative

        def of_number(data: Any, size: int) -> Any:
            return jitted(data[0])

        entry, pointer = (of_bits, numba.uint8) if takes is BITS else (of_number, numba.float64)
        signature = (numba.types.CPointer(pointer), numba.int64)
        bare = numba.njit(signature)(entry)
        self.returns = bare.nopython_signatures[0].return_type
        self.is_random = "random_state" in bare.inspect_llvm(signature)
        if not isinstance(self.returns, numba.types.Integer | numba.types.Float | numba.types.Boolean):
            return
        limit = LARGEST_EXACT - 1 if isinstance(self.returns, numba.types.Integer) else math.inf

        def guarded(data: Any, size: int) -> float:
            try:
                value = bare(data, size) * 1.0
            except Exception:
                return math.nan
            return value if abs(value) <= limit else math.nan

        self.guarded = numba.cfunc(numba.float64(*signature))(guarded)


_machine_code = functools.lru_cache(REMEMBERED)(MachineCode)


class UserFunction(UserCode):
    """A plain function of a bit array or of a number.

    :param role: the argument that it was passed as, for messages.
    :param takes: `BITS` or `NUMBER`.
    :param probes: arguments on which the compiled function must agree with the one given.
    """

    def __init__(self, role: str, function: Any, takes: Any, probes: Iterable[Any]) -> None:
        function = function.plain if isinstance(function, UserFunction) else function
        function = getattr(function, "py_func", function)
        if not inspect.isroutine(function) and not isinstance(function, type):
            raise TypeError(f"{role} must be a plain function, made by def or lambda, not {quoted(function)}")
        super().__init__(function.__name__, frozen := snapshot(_as_own(function)))
        self.role, self._takes = role, takes
        self._range, self._beyond = (-1e300, 1e300), "it must be finite"
        try:
            inspect.signature(self.plain).bind(None)
        except TypeError:
            raise TypeError(f"{self._title} must take one argument") from None
        self._code = self._compile(frozen)
        _callers[id(self)] = self
        for argument in probes:
            self._compare_with(function, argument)

    @property
    def _title(self) -> str:
        return f"{self.role}={self.name}"

    def _compile(self, frozen: Snapshot) -> MachineCode:
        with compiling_for_user(self._title, RANDOM):
            code = _machine_code(frozen, self._takes)
        if not hasattr(code, "guarded"):
            raise TypeError(f"{self._title} must always return one number, but it returns {code.returns}")
        if code.is_random:
            raise ValueError(
                f"{self._title} is not deterministic: it draws random numbers. For noise, see PriorNoise"
            )
        return code

    def limit_to(self, lowest: float, highest: float, beyond: str) -> None:
        """From now on, refuse other values. `beyond` says what is wrong with one."""
        self._range, self._beyond = (float(lowest), float(highest)), beyond

    def __call__(self, argument: Any) -> float:
        try:
            value = self._code.dispatcher(self._typed(argument))
        except Exception as error:
            raise ValueError(f"{self._title} raised {error!r} at {_shown(argument)}") from error
        problem = None
        if not math.isfinite(value):
            problem = "it must be finite"
        elif isinstance(value, int) and abs(value) >= LARGEST_EXACT:
            problem = "a float cannot hold whole numbers from 2^53 on exactly"
        elif not self._range[0] <= value <= self._range[1]:
            problem = self._beyond
        if problem:
            raise ValueError(f"{self._title} returned {value} at {_shown(argument)}, but {problem}")
        return float(value)

    def _compare_with(self, original: Callable[[Any], Any], argument: Any) -> None:
        """Not with the snapshot: that reads lists as arrays, which changes what `+` and `*` do to them."""
        value = self(argument)
        try:
            with np.errstate(all="ignore"):
                in_python = float(original(self._typed(argument)))
        except Exception as error:
            raise ValueError(f"{self._title} raised {error!r} at {_shown(argument)}") from error
        if (again := self(argument)) != value:
            raise ValueError(
                f"{self._title} is not deterministic: at {_shown(argument)} it gave {value}, and then {again}"
            )
        if not math.isclose(value, in_python, rel_tol=1e-6, abs_tol=1e-9):
            raise ValueError(
                f"{self._title} gives {value} compiled but {in_python} in Python, at {_shown(argument)}. "
                "It is not deterministic, or it joins or repeats a list from outside, which is read as an array"
            )

    def _typed(self, argument: Any) -> Any:
        return np.array(argument, np.int64) if self._takes is BITS else np.float64(argument)

    def kernel(self, size: int) -> Call:
        argument = scratch(size, np.uint8 if self._takes is BITS else np.float64)
        return Call(self._code.guarded.address, id(self), *self._range, argument, scratch(1, np.uint8))

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[Any, ...]:
        """By value, so that a lambda or a notebook's function reaches another process. Its model compiles it anew."""
        import cloudpickle

        return pickle.loads, (cloudpickle.dumps(self.plain),)


@contextmanager
def explaining(kernels: tuple[Any, ...]) -> Iterator[None]:
    """Turn a failed `Call` among these kernels into an error that says what happened."""
    try:
        yield
    except OutOfRange:
        call = next(call for call in _calls(kernels) if call.failed[0])
        function = _callers[call.caller]
        argument = call.argument if call.argument.dtype == np.uint8 else call.argument[0]
        try:
            function(argument)
        except ValueError as error:
            raise error from error.__cause__
        raise ValueError(
            f"{function.role}={function.name} is not deterministic: it failed only once at {_shown(argument)}"
        ) from None


def _calls(part: Any) -> Iterator[Call]:
    if isinstance(part, Call):
        yield part
    elif isinstance(part, tuple):
        for inner in part:
            yield from _calls(inner)


def _as_own(function: Callable[..., Any]) -> types.FunctionType:
    """A library's function, such as `np.sum`, can only be compiled inside one of ours."""
    if isinstance(function, types.FunctionType) and not (function.__module__ or "").startswith("numpy"):
        return function
    return lambda argument: function(argument)  # type: ignore[return-value]


def _shown(argument: Any) -> str:
    if np.ndim(argument) == 0:
        return f"a difference of {argument:g}"
    return quoted("".join(map(str, np.asarray(argument).tolist())))
