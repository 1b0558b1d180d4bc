"""Text such as "e * n * ln(n)" as a function of the names in it."""

import ast
import functools
from collections.abc import Mapping
from inspect import Parameter, Signature
from typing import Any

import numpy as np

from driftlab.evidence.operations import CONSTANTS, FUNCTIONS, apply
from driftlab.machinery.arguments import quoted

SPELLINGS = {"≤": "<=", "≥": ">=", "≠": "!=", "^": "**", "\N{MINUS SIGN}": "-", "·": "*"}
ON_CARDS = {" ** ": "^", "**": "^", " * ": "·", "*": "·", " / ": "/", "<=": "≤", ">=": "≥", "==": "="}
SIGNS = {ast.LtE: "<=", ast.Lt: "<", ast.GtE: ">=", ast.Gt: ">", ast.Eq: "=="}


class Formula:
    """It sees the parameters, the entries of `where`, and the functions of `operations`. Nothing else."""

    def __init__(self, text: str) -> None:
        tree = _parsed(text)
        self.text, self.is_name = text.strip(), isinstance(tree, ast.Name)
        nodes = list(ast.walk(tree))
        bound = {node.arg for node in nodes if isinstance(node, ast.arg)}
        bound |= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
        names = dict.fromkeys(
            node.id for node in nodes if isinstance(node, ast.Name) and node.id not in bound
        )
        known = CONSTANTS | FUNCTIONS
        self.__signature__ = Signature(
            [
                Parameter(name, Parameter.KEYWORD_ONLY, default=known.get(name, Parameter.empty))
                for name in names
            ]
        )
        self._namespace: dict[str, Any] = {"apply operation": apply, **known}
        self._code = compile(
            ast.fix_missing_locations(ast.Expression(_Operations().visit(tree))), text, "eval"
        )

    def __call__(self, **values: Any) -> Any:
        with np.errstate(all="ignore"):  # a NaN never passes
            return eval(self._code, self._namespace | values)

    def __repr__(self) -> str:
        return repr(self.text)

    def __reduce__(self) -> Any:
        return formula, (self.text,)


#: Equal texts are one function, and so are worked out once for each case.
formula = functools.lru_cache(maxsize=4096)(Formula)


def as_function(given: Any) -> Any:
    return formula(given) if isinstance(given, str) else given


def as_functions(given: Any) -> Any:
    """Of a mapping's values. Text alone, or in a list, is its own name."""
    if isinstance(given, str | list | tuple):
        texts = [given] if isinstance(given, str) else given
        given = {text: text for text in texts} if all(isinstance(text, str) for text in texts) else given
    return {name: as_function(one) for name, one in given.items()} if isinstance(given, Mapping) else given


def relations_in(text: str) -> list[tuple[str, str, str]]:
    """Left side, sign and right side of each link of a chain like "a <= b < c". Other text has none."""
    tree = _parsed(text)
    if not isinstance(tree, ast.Compare) or not all(type(sign) in SIGNS for sign in tree.ops):
        return []
    sides = list(map(ast.unparse, [tree.left, *tree.comparators]))
    return [(sides[i], SIGNS[type(sign)], sides[i + 1]) for i, sign in enumerate(tree.ops)]


def typeset(text: str) -> str:
    """For a card."""
    for typed, shown in ON_CARDS.items():
        text = text.replace(typed, shown)
    return text


def _parsed(text: str) -> ast.expr:
    try:
        return ast.parse(text.strip().translate(str.maketrans(SPELLINGS)), mode="eval").body
    except SyntaxError:
        raise ValueError(
            f'{quoted(text)} is not a formula; write it as in Python, like "T <= 2 * n * ln(n)", with == for equality'
        ) from None


def _call(name: str, *operands: ast.expr) -> ast.expr:
    return ast.Call(ast.Name("apply operation", ast.Load()), [ast.Constant(name), *operands], [])


class _Operations(ast.NodeTransformer):
    """Hands each operator to `apply`, so that all of them work on arrays and beyond the range of floats."""

    def visit(self, node: ast.AST) -> Any:
        match self.generic_visit(node):
            case ast.BinOp(left, sign, right) if isinstance(
                sign, ast.Add | ast.Sub | ast.Mult | ast.Div | ast.Pow
            ):
                return _call(type(sign).__name__, left, right)
            case ast.UnaryOp(ast.USub() | ast.Not() as sign, operand):
                return _call(type(sign).__name__, operand)
            case ast.BoolOp(sign, values):
                return functools.reduce(functools.partial(_call, type(sign).__name__), values)
            case ast.Compare(left, signs, rights) if all(type(sign) in SIGNS for sign in signs):
                links = map(_call, (type(sign).__name__ for sign in signs), [left, *rights], rights)
                return functools.reduce(functools.partial(_call, "And"), links)
        return node
