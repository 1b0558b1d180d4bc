"""Writing statements in numba's intermediate form, for the passes that change users' code."""

from typing import Any

from numba.core import ir


class Statements(list[Any]):
    """Each method adds some, and returns the variable that holds their result."""

    def __init__(self, block: Any, where: Any) -> None:
        self._scope, self._where = block.scope, where

    def assign(self, value: Any, target: Any = None) -> Any:
        target = self._scope.redefine("$added", self._where) if target is None else target
        self.append(ir.Assign(value, target, self._where))
        return target

    def constant(self, value: Any, target: Any = None) -> Any:
        return self.assign(ir.Const(value, self._where), target)

    def call(self, helper: Any, *arguments: Any, named: Any = ()) -> Any:
        callee = self.assign(ir.Global(helper.__name__, helper, self._where))
        return self.assign(ir.Expr.call(callee, list(arguments), named, self._where))
