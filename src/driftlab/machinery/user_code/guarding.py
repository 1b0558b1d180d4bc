"""The compiler for users' code. It adds a pass to numba's own, which puts guards around the operations that need one.

Dot products and some draws are swapped for ours, since numba's take fewer forms than NumPy's. Nothing is registered
for other people's functions.
"""

import operator
from typing import Any

import numpy as np
from numba.core import compiler, ir
from numba.core.analysis import compute_cfg_from_blocks, compute_use_defs
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.ir_utils import build_definitions, get_definition, guard
from numba.core.untyped_passes import InlineClosureLikes

from driftlab.machinery.user_code import arithmetic, draws, lists
from driftlab.machinery.user_code.preconditions import PRECONDITIONS, before_indexing, require
from driftlab.machinery.user_code.statements import Statements

METHODS: dict[str, Any] = {
    **{name: getattr(np, name) for name in ("sum", "cumsum", "prod", "cumprod", "dot")},
    **{"integers": draws.integers, "choice": draws.choice},
    **{"append": lists.before_appending, "clear": lists.before_clearing},
    **dict.fromkeys(["pop", "remove"], lists.after_removal),
    **{name: name for name in PRECONDITIONS if isinstance(name, str)},
}


def _constant(definition: Any) -> Any:
    return definition.value if isinstance(definition, ir.Global | ir.FreeVar) else None


def _entry(table: dict[Any, Any], function: Any) -> Any:
    """By identity, since a user's global may be neither hashable nor comparable."""
    return next((entry for known, entry in table.items() if known is function), None)


def _operation(code: Any, expression: Any) -> tuple[Any, list[Any]]:
    """The operator or the function that an expression applies, if that is known, and its operands."""
    if expression.op in ("binop", "inplace_binop"):
        function = expression.fn if expression.op == "binop" else expression.immutable_fn
        return function, [expression.lhs, expression.rhs]
    if expression.op != "call" or expression.vararg:
        return None, []
    called, operands = guard(get_definition, code, expression.func), list(expression.args)
    if not isinstance(called, ir.Expr) or called.op != "getattr":
        return _constant(called), operands
    owner = _constant(guard(get_definition, code, called.value))
    if isinstance(owner, type(np)):
        return getattr(owner, called.attr, None), operands
    return (METHODS[called.attr], [called.value, *operands]) if called.attr in METHODS else (None, [])


@register_pass(mutates_CFG=False, analysis_only=False)
class InsertGuards(FunctionPass):
    _name = "driftlab_insert_guards"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
        code = state.func_ir
        code._definitions = build_definitions(code.blocks)
        for block in code.blocks.values():
            block.body = [new for statement in block.body for new in _guarded(code, block, statement)]
        for block in code.blocks.values():
            for statement in block.find_insts(ir.Assign):  # numba would look up the method, and miss it
                if getattr(statement.value, "op", "") == "getattr" and statement.value.attr == "choice":
                    statement.value = ir.Const(None, statement.loc)
        _guard_unset_variables(code)
        code._definitions = build_definitions(code.blocks)
        return True


def _maybe_unset(blocks: dict[int, Any]) -> set[str]:
    """The variables that some path from the start reads before it sets them."""
    uses, graph = compute_use_defs(blocks), compute_cfg_from_blocks(blocks)
    needed, waiting = {label: set(uses.usemap[label]) for label in blocks}, list(blocks)
    while waiting:
        for before, _ in graph.predecessors(label := waiting.pop()):
            if more := needed[label] - uses.defmap[before] - needed[before]:
                needed[before] |= more
                waiting.append(before)
    return needed[min(blocks)]


def _guard_unset_variables(code: Any) -> None:
    """numba reads a variable that has no value yet as 0. So each that some path leaves unset gets a flag."""
    blocks, entry = code.blocks, code.blocks[min(code.blocks)]
    opening = Statements(entry, entry.loc)
    flags = {
        name: opening.constant(False) for name in sorted(_maybe_unset(blocks)) if not name.startswith("$")
    }
    for block in blocks.values():
        body, block.body = block.body, []
        for statement in body:
            assigns, added = isinstance(statement, ir.Assign), Statements(block, statement.loc)
            # From Python 3.12 on, a comprehension sets aside the variable of its name, with a value or without.
            if not (assigns and isinstance(statement.value, ir.Var) and statement.target.is_temp):
                read = [
                    one.name for one in statement.list_vars() if not (assigns and one is statement.target)
                ]
                for name in flags.keys() & read:
                    added.call(
                        require, flags[name], added.constant(f"it reads {name} before that has a value")
                    )
            added.append(statement)
            if assigns and statement.target.name in flags:
                added.constant(True, flags[statement.target.name])
            block.body += added
    entry.body[code.arg_count : code.arg_count] = opening


def _guarded(code: Any, block: Any, statement: Any) -> list[Any]:
    statements = Statements(block, statement.loc)
    assign, call = statements.assign, statements.call
    if isinstance(statement, ir.DelItem):
        call(lists.after_removal, statement.target)
        return [statement, *statements]
    if isinstance(statement, ir.SetItem):
        call(lists.before_setting, statement.target, statement.index)
        call(before_indexing, statement.target, statement.index)
    if not isinstance(statement, ir.Assign) or not isinstance(statement.value, ir.Expr):
        return [*statements, statement]
    function, operands = _operation(code, statement.value)
    if statement.value.op == "getitem":
        call(before_indexing, statement.value.value, statement.value.index)
        return [*statements, statement]
    if precondition := _entry(PRECONDITIONS, function):
        holds, message = precondition
        call(require, call(holds, *operands, named=statement.value.kws), statements.constant(message))
        return [*statements, statement]
    if any(function is spelling for spelling in (np.dot, operator.matmul)) and len(operands) == 2:
        result = call(arithmetic.dot, *operands)
    elif function is draws.integers or function is draws.choice:
        result = call(function, *operands, named=statement.value.kws)
    elif function is lists.before_appending or function is lists.before_clearing:
        call(function, *operands)
        result = assign(statement.value)
    elif function is lists.after_removal:
        result = assign(statement.value)
        call(function, operands[0])
    elif operands and (watcher := _entry(arithmetic.WATCHERS, function)):
        if statement.value.op == "inplace_binop":
            operands = [call(arithmetic.as_it_was, operand) for operand in operands]
        result = assign(statement.value)
        call(watcher, result, operands[0], operands[:2][-1])
    else:
        return [statement]
    return [*statements, ir.Assign(result, statement.target, statement.loc)]


class GuardingCompiler(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.add_pass_after(InsertGuards, InlineClosureLikes)
        pipeline.finalize()
        return [pipeline]
