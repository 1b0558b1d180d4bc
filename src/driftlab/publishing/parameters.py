"""A chapter's parameters: what its cell declares, and how a typed value is read. Nothing is ever evaluated."""

import ast
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Any

from driftlab.machinery.arguments import quoted, unknown

#: What a user typed: a value, or the entries of a list.
Typed = str | list[str]

MAX_LIST_LENGTH = 1000
RANGE = re.compile(r"in ([\[(])([^,\s]+), ([^,\s]+)([\])])$")
TRUTHS = dict.fromkeys(["true", "yes", "on", "1"], True) | dict.fromkeys(["false", "no", "off", "0"], False)


@dataclass(frozen=True)
class Parameter:
    """A line such as `n = 100  # bits in a string, in [2, 2000]`. The range is what can be computed."""

    name: str
    default: Any
    comment: str

    def read(self, typed: Typed) -> Any:
        """The typed value, as the type of the default."""
        if not isinstance(self.default, list):
            if isinstance(typed, list):
                raise ValueError(f"{self.name} takes one value, not the list {quoted(typed)}")
            return self._entry(typed, type(self.default))
        entries = typed if isinstance(typed, list) else self._split(typed)
        if not 1 <= len(entries) <= MAX_LIST_LENGTH:
            raise ValueError(
                f"{self.name} takes a list of 1 to {MAX_LIST_LENGTH} values, not {quoted(typed)}"
            )
        # YAML and a comma both split 1,000 into two entries.
        if any(re.match(r"0\d", entry) for entry in entries[1:]) and not isinstance(self.default[0], str):
            raise self._ambiguous(typed)
        kinds = {type(entry) for entry in self.default}
        return [self._entry(entry, float if float in kinds else type(self.default[0])) for entry in entries]

    def _split(self, text: str) -> list[str]:
        inner = text.strip()
        inner = inner[1:-1] if inner[:1] + inner[-1:] in ("[]", "()") else inner
        if isinstance(self.default[0], str):
            return [entry.strip(" '\"") for entry in inner.split(",") if entry.strip()]
        if re.search(r"\d,\d", inner) and re.search(r";|\d\s+\d", inner):
            raise self._ambiguous(text)
        return re.findall(r"[^,;\s]+", inner)

    def _ambiguous(self, typed: Typed) -> ValueError:
        return ValueError(
            f"{self.name}={quoted(typed)} is ambiguous: put commas between values only, "
            "and write numbers like 1000 or 0.5"
        )

    def _entry(self, text: str, kind: type) -> Any:
        if kind is str:
            return text
        if kind is bool:
            if text.strip().lower() not in TRUTHS:
                raise ValueError(f"{self.name} must be true or false, not {quoted(text)}")
            return TRUTHS[text.strip().lower()]
        wanted = "a whole number" if kind is int else "a number"
        try:
            number = Decimal(text.replace("\N{MINUS SIGN}", "-"))
        except InvalidOperation:
            hint = (
                "; write one number, like 1000 or 0.5" if re.fullmatch(r"[\d.]+([,\s][\d.]+)+", text) else ""
            )
            raise ValueError(f"{self.name} must be {wanted}, not {quoted(text)}{hint}") from None
        if not number.is_finite() or not math.isfinite(number):
            raise ValueError(f"{self.name} must be a finite number, not {quoted(text)}")
        if kind is int and number != number.to_integral_value():
            raise ValueError(f"{self.name} must be {wanted}, not {quoted(text)}")
        self._require_in_range(kind(number), text)
        return kind(number)

    def _require_in_range(self, value: float, text: str) -> None:
        if not (limits := RANGE.search(self.comment)):
            return
        opening, low, high, closing = limits.groups()
        if value < float(low) or (opening == "(" and value == float(low)):
            raise ValueError(
                f"{self.name} must be {'above' if opening == '(' else 'at least'} {low}, not {quoted(text)}"
            )
        if value > float(high) or (closing == ")" and value == float(high)):
            raise ValueError(
                f"{self.name} must be {'below' if closing == ')' else 'at most'} {high}, not {quoted(text)}; "
                "that is this chapter's limit, set by its definitions or by time and memory"
            )


def declared_parameters(notebook: dict[str, Any]) -> dict[str, Parameter]:
    source = next(("".join(cell["source"]) for cell in notebook["cells"] if _declares(cell)), "")
    lines, declared = source.encode().splitlines(), {}
    for node in ast.parse(source).body:
        match node:
            case ast.Assign(
                targets=[ast.Name(name)], value=value, end_lineno=int(last), end_col_offset=column
            ):
                comment = lines[last - 1][column:].decode().strip().removeprefix("#").strip()
                declared[name] = Parameter(name, ast.literal_eval(value), comment)
            case _:
                raise ValueError(
                    f"the parameters cell may hold only plain assignments, not {ast.unparse(node)!r}"
                )
    return declared


def _declares(cell: dict[str, Any]) -> bool:
    return "parameters" in cell["metadata"].get("tags", [])


def with_values(notebook: dict[str, Any], values: dict[str, Any]) -> dict[str, Any]:
    """The notebook with these values written into its parameters cell."""
    source = "\n".join(
        f"{name} = {values.get(name, parameter.default)!r}  # {parameter.comment}"
        for name, parameter in declared_parameters(notebook).items()
    )
    cells = [{**cell, "source": source} if _declares(cell) else cell for cell in notebook["cells"]]
    return {**notebook, "cells": cells}


def read_values(declared: dict[str, Parameter], pairs: Iterable[tuple[str, Typed]]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for typed_name, typed in pairs:
        if not (parameter := find_parameter(declared, typed_name)):
            raise ValueError(unknown("parameter", typed_name.strip(), declared))
        value = parameter.read(typed)
        if values.setdefault(parameter.name, value) != value:
            raise ValueError(
                f"{parameter.name} is given twice, as {quoted(values[parameter.name])} and {quoted(value)}"
            )
    return values


def find_parameter(declared: dict[str, Parameter], name: str) -> Parameter | None:
    name = name.strip()
    alike = [known for known in declared if known.lower() == name.lower().replace("-", "_")]
    if len(alike) == 1 and len(name) > 1:  # never for one letter: n and N are different things
        return declared[alike[0]]
    return declared.get(name)


def split_option(option: str) -> tuple[str, Typed]:
    name, equals, text = option.partition("=")
    if not equals:
        raise ValueError(f"-p takes NAME=VALUE, not {quoted(option)}")
    return name, text.strip()
