"""Compiling a user's generator into a plain function that calls back.

Each `yield` becomes a call that hands over the string, and returns from the function if the run is over. So the
function frees its arrays as any other does, where an abandoned generator of numba's would leak them.

What the generator gets as `f` is the address of a *port*: the addresses of two cached functions, and behind them the
kernels that those work on. So one compilation serves every landscape.
"""

import math
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir as llvm
from numba import types
from numba.core import cgutils, compiler, ir
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.ir_utils import (
    build_definitions,
    compute_cfg_from_blocks,
    get_definition,
    guard,
    rename_labels,
)
from numba.core.untyped_passes import FixupArgs
from numba.extending import intrinsic, lower_builtin, models, overload, register_jitable, register_model

from driftlab.machinery.arguments import Integers
from driftlab.machinery.compiling import Fragment, compile_for, compile_to_address, compiler_into, scratch
from driftlab.machinery.user_code.guarding import GuardingCompiler
from driftlab.machinery.user_code.one_thread import OneThread
from driftlab.machinery.user_code.statements import Statements

#: The first two go to a port's first function, and the others to its second. Reports count up from the last.
EVALUATE, LOOP, BEGIN, YIELD, REPORT = range(5)
STRING = types.int64[::1]
PORT_WORDS, ADDRESSES = 2048, 2


@intrinsic
def _send(typing_context: Any, port: Any, request: Any, bits: Any, number: Any) -> Any:
    """Call the port by numba's own convention, under which exceptions pass."""
    kinds = types.voidptr, types.int64, STRING, types.float64

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        words, word = builder.inttoptr(values[0], llvm.IntType(64).as_pointer()), llvm.IntType(64)
        second = builder.zext(builder.icmp_signed(">=", values[1], word(BEGIN)), word)
        kind = context.call_conv.get_function_type(types.float64, kinds).as_pointer()
        function = builder.inttoptr(builder.load(builder.gep(words, [second])), kind)
        kernels = builder.bitcast(builder.gep(words, [word(ADDRESSES)]), cgutils.voidptr_t)
        status, answer = context.call_conv.call_function(
            builder, function, types.float64, kinds, [kernels, *values[1:]]
        )
        with cgutils.if_unlikely(builder, status.is_error):
            context.call_conv.return_status_propagate(builder, status)
        return answer

    return types.float64(port, *kinds[1:]), generate


@intrinsic
def _put(typing_context: Any, kernels: Any, words: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        kind = context.get_data_type(kernels)
        assert context.get_abi_sizeof(kind) <= 8 * (PORT_WORDS - ADDRESSES)
        data = context.make_array(words)(context, builder, values[1]).data
        context.pack_value(builder, kernels, values[0], builder.bitcast(data, kind.as_pointer()))

    return types.void(kernels, words), generate


@intrinsic
def kernels_at(typing_context: Any, pointer: Any) -> Any:
    """What `open_port` put there."""
    return pointer.dtype(pointer), lambda context, builder, _, values: context.unpack_value(
        builder, pointer.dtype, values[0]
    )


def _fill(kernels: Any, words: Integers) -> None:
    _put(kernels, words)


def open_port(first: Callable[..., float], second: Callable[..., float], kernels: Any) -> Integers:
    """Each function takes a pointer to the kernels, a request, a string and a number. Keep the kernels alive."""
    port, signature = scratch(PORT_WORDS, np.int64), (types.CPointer(numba.typeof(kernels)), types.int64)
    port[:ADDRESSES] = [
        compile_to_address(one, (*signature, STRING, types.float64)) for one in (first, second)
    ]
    compile_for(_fill, kernels, port)(kernels, port[ADDRESSES:])
    return port


def _as_string(x: Any) -> Any:
    """Compiled only: the form in which a string passes a port."""


@overload(_as_string, strict=False)
def _as_string_by_type(x: Any) -> Callable[[Any], Any]:
    if x == STRING:
        return lambda x: x
    if isinstance(x, types.List) and isinstance(x.dtype, types.Number | types.Boolean):
        return lambda x: _as_string(np.array(x))
    if not isinstance(x, types.Array) or x.ndim != 1:
        raise TypeError(f"f and yield take one string, as a flat array of zeros and ones, not {x}")
    if isinstance(x.dtype, types.Float):
        return lambda x: np.where(x == 1, 1, np.where(x == 0, 0, -1))
    return lambda x: x.astype(np.int64)


class FitnessType(types.Callable):
    """The type of `f`."""

    def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
        if len(args) != 1 or kws:
            raise TypeError("f takes one string")
        _as_string_by_type(args[0])
        return types.float64(*args).replace(recvr=self)

    def get_call_signatures(self) -> tuple[list[Any], bool]:
        return [], True

    def get_impl_key(self, signature: Any) -> type:
        return FitnessType


FITNESS = FitnessType("fitness function")
register_model(FitnessType)(lambda manager, kind: models.PrimitiveModel(manager, kind, llvm.IntType(64)))
lower_builtin(FitnessType, FitnessType, types.Any)(
    lambda context, builder, signature, values: context.compile_internal(
        builder, lambda f, x: _send(f, EVALUATE, _as_string(x), 0.0), signature, values
    )
)


@intrinsic
def _as_fitness(typing_context: Any, address: Any) -> Any:
    return FITNESS(types.int64), lambda context, builder, signature, values: values[0]


@register_jitable
def _is_last(f: Any, x: Any, numbers: Any) -> bool:
    """The last of the numbers is only there because a tuple must have a type."""
    bits = _as_string(x)
    for index in range(len(numbers) - 1):
        _send(f, REPORT + index, bits, numbers[index])
    return _send(f, YIELD, bits, 0.0) > 0


@register_jitable
def _loops(f: Any) -> None:
    _send(f, LOOP, numba.carray(_nowhere(), 0, np.int64), 0.0)


@intrinsic
def _nowhere(typing_context: Any) -> Any:
    return types.voidptr(), lambda context, builder, signature, values: cgutils.voidptr_t(None)


@register_jitable
def _as_float(number: Any) -> float:
    return number * 1.0


def yields_of(code: Any) -> list[tuple[Any, Any, dict[str, Any], Any]]:
    """Each yield's statement, its string, its reports by name, and the expression that collects those."""
    code._definitions, found = build_definitions(code.blocks), []
    for statement in (one for block in code.blocks.values() for one in block.find_insts(ir.Assign)):
        if not isinstance(statement.value, ir.Yield):
            continue
        reports: dict[Any, Any] = {}
        collected: Any = None
        string = statement.value.value
        if getattr(pair := guard(get_definition, code, string), "op", "") == "build_tuple":
            collected = guard(get_definition, code, pair.items[1]) if len(pair.items) == 2 else None
            if getattr(collected, "op", "") == "build_map":
                string, keys = pair.items[0], [guard(get_definition, code, key) for key, _ in collected.items]
                reports = {
                    getattr(key, "value", 0): item[1] for key, item in zip(keys, collected.items, strict=True)
                }
            if not reports or not all(isinstance(name, str) for name in reports):
                raise TypeError('to report numbers, write them out as in: yield x, {"lam": lam}')
        found.append((statement, string, reports, collected))
    return found


def reported_names(code: Any) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for _, _, reports, _ in yields_of(code) for name in reports))


@register_pass(mutates_CFG=True, analysis_only=False)
class CallBack(FunctionPass):
    _name = "driftlab_call_back"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
        code, blocks = state.func_ir, state.func_ir.blocks
        entry, names = blocks[min(blocks)], reported_names(code)
        where = entry.loc

        def new_block(body: list[Any]) -> int:
            blocks[label := max(blocks) + 1] = ir.Block(entry.scope, where)
            blocks[label].body = list(body)
            return label

        kept = Statements(entry, where)
        f = kept.assign(entry.body[0].target)
        entry.body[1:1] = kept
        for header in compute_cfg_from_blocks(blocks).loops():
            if not any(blocks[header].find_exprs("iternext")):  # a for loop ends by itself
                (beat := Statements(entry, where)).call(_loops, f)
                blocks[header].body[:0] = beat
        for statement, string, reports, collected in yields_of(code):
            block = next(one for one in blocks.values() if any(statement is other for other in one.body))
            place = next(place for place, other in enumerate(block.body) if other is statement)
            block.body, rest = block.body[:place], block.body[place:]
            statement.value = ir.Const(None, where)
            for unneeded in block.find_insts(ir.Assign):
                if unneeded.value is collected:
                    unneeded.value = ir.Const(None, where)
            ask, leave = Statements(entry, where), Statements(entry, where)
            nan = ask.constant(math.nan)
            numbers = [*(ask.call(_as_float, reports.get(name, nan)) for name in names), nan]
            last = ask.call(
                bool, ask.call(_is_last, f, string, ask.assign(ir.Expr.build_tuple(numbers, where)))
            )
            leave.append(ir.Return(leave.assign(ir.Expr.cast(leave.constant(None), where)), where))
            block.body += [*ask, ir.Branch(last, new_block(leave), new_block(rest), where)]
        code.is_generator = code.func_id.is_generator = False
        # In the order of execution. Otherwise numba may meet an append before it knows what is appended, and give up.
        code.blocks = rename_labels(blocks)
        code._definitions = build_definitions(code.blocks)
        return True


class GeneratorCompiler(GuardingCompiler):
    def define_pipelines(self) -> list[compiler.PassManager]:
        (pipeline,) = super().define_pipelines()
        pipeline.add_pass_after(CallBack, FixupArgs)
        pipeline.finalize()
        return [pipeline]


def batch_runner(generator: Callable[..., Any]) -> Any:
    """A function of a port's address, n, `rng` and the parameters, which does as many runs as the port begins."""
    unwrapped = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    pipeline = compiler_into(Fragment, GeneratorCompiler)
    one_run = numba.njit(generator, boundscheck=True, pipeline_class=pipeline, **unwrapped)

    def run_batch(address: int, n: int, rng: np.random.Generator, parameters: tuple[Any, ...]) -> None:
        f, start = _as_fitness(address), np.empty(n, np.int64)
        while _send(f, BEGIN, start, 0.0):
            one_run(f, start.copy(), rng, *parameters)

    return numba.njit(run_batch, nogil=True, no_cfunc_wrapper=True, pipeline_class=compiler_into(OneThread))
