"""A user's generator with its parameters: checked, frozen and compiled."""

import functools
import inspect
import numbers
import types
from collections.abc import Mapping
from typing import Any

import numba
import numpy as np
from numba.core.compiler import run_frontend
from numba.core.compiler_lock import global_compiler_lock

from driftlab.machinery.arguments import quoted
from driftlab.machinery.user_code.base import CAREFUL, REMEMBERED, UserCode, compiling_for_user, with_helpers
from driftlab.machinery.user_code.generators import batch_runner, reported_names
from driftlab.machinery.user_code.snapshots import Snapshot, snapshot

REMEDIES = {
    "Type of variable '$": "If it uses :=, assign on a line of its own",
    "Cannot unify": "A variable keeps one type, so give a new string that of x, as with .astype(x.dtype)",
    "unexpected keyword argument 'key'": "Use np.argmax or np.argmin on an array of the values",
}


class Program(UserCode):
    def __init__(self, generator: Any, parameters: Mapping[str, Any]) -> None:
        if not isinstance(generator, types.FunctionType) or not inspect.isgeneratorfunction(generator):
            raise TypeError(
                f"generator must be a function that yields, like dl.plain.rls, not {quoted(generator)}"
            )
        values = _bound(generator, parameters)
        # The parameters count for its identity, but other values of one type share the machine code.
        super().__init__(generator.__name__, snapshot(_positional(generator, tuple(values.values()))))
        bare, frozen_values = snapshot(_positional(generator, ())), self.plain.__defaults__ or ()
        self._given = {
            name: one for name, one in zip(values, frozen_values, strict=True) if name in parameters
        }
        with compiling_for_user(self.name, REMEDIES), global_compiler_lock:
            self.reports = reported_names(run_frontend(bare.function))
            self.values = tuple(map(_passable, frozen_values))
            self.run_batch = _compile(
                bare, tuple(map(numba.typeof, (0, 0, np.random.default_rng(0), self.values)))
            )

    def pickled(self) -> bytes:
        """By value, so that a notebook's generator reaches another process."""
        import cloudpickle

        return cloudpickle.dumps((self.plain, self._given, self.digest))

    def __repr__(self) -> str:
        given = (
            f"{name}={getattr(one, '__name__', None) or quoted(one)}" for name, one in self._given.items()
        )
        return ", ".join([self.name, *given])


def _bound(generator: types.FunctionType, parameters: Mapping[str, Any]) -> dict[str, Any]:
    """All that it takes after f, x and rng."""
    signature = inspect.signature(generator)
    try:
        bound = signature.bind(None, None, None, **parameters)
        if any(one.kind in (one.VAR_POSITIONAL, one.VAR_KEYWORD) for one in signature.parameters.values()):
            raise TypeError("it must name them one by one")
    except TypeError as error:
        raise TypeError(
            f"{generator.__name__} must take f, x, rng and the parameters given: {error}"
        ) from None
    bound.apply_defaults()
    return {name: _readable(name, value) for name, value in list(bound.arguments.items())[3:]}


def _readable(name: str, value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(
        value, numbers.Real | str | tuple | list | np.ndarray | types.FunctionType
    ):
        return value
    raise TypeError(f"{name} must be a number, text, an array or a function, not {quoted(value)}")


def _positional(function: Any, defaults: tuple[Any, ...]) -> types.FunctionType:
    """numba takes no keyword-only parameters."""
    code = function.__code__
    code = code.replace(co_argcount=code.co_argcount + code.co_kwonlyargcount, co_kwonlyargcount=0)
    return types.FunctionType(code, function.__globals__, function.__name__, defaults, function.__closure__)


def _passable(value: Any) -> Any:
    """A function can be an argument only once it is compiled."""
    return _dispatcher(snapshot(value)) if isinstance(value, types.FunctionType) else value


@functools.lru_cache(REMEMBERED)
def _dispatcher(frozen: Snapshot) -> Any:
    return numba.njit(**CAREFUL)(with_helpers(frozen))


@functools.lru_cache(REMEMBERED)
def _compile(frozen: Snapshot, kinds: tuple[Any, ...]) -> Any:
    runner = batch_runner(with_helpers(frozen))
    runner.compile(kinds)
    runner.disable_compile()
    if "random_state" in runner.inspect_llvm(kinds):
        raise TypeError("it draws from np.random or random, which no seed fixes; draw from rng")
    return runner
