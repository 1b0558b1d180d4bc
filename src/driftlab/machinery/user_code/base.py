"""What a user's function and a user's generator have in common."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from numba.extending import register_jitable

from driftlab.machinery.compiling import compiling, require_compiler
from driftlab.machinery.user_code.guarding import GuardingCompiler
from driftlab.machinery.user_code.snapshots import Snapshot

CAREFUL: dict[str, Any] = {"boundscheck": True, "pipeline_class": GuardingCompiler}
#: How many are kept compiled, so that a model which is made twice is compiled once.
REMEMBERED = 256
#: What to write instead, by a phrase in numba's complaint.
REMEDIES = {
    "yield in a closure": "Put brackets around a generator expression, as in sum([... for i in ...])",
    "<class 'dict'>": "Take the values out of the dictionary before the function, and let it read those",
    "Cannot bind": "Make its keyword-only parameters ordinary ones",
}
ALLOWED = "It may use numbers, arrays, loops, math, most of NumPy, and other such functions"


class UserCode:
    """It compares by its code, and by the values that it reads."""

    plain: Any

    def __init__(self, name: str, frozen: Snapshot) -> None:
        require_compiler()
        self.plain, self.digest, self.unhashed = frozen.function, frozen.digest, frozen.unhashed
        self.name = self.plain.__name__ = name

    def __eq__(self, other: object) -> bool:
        return isinstance(other, UserCode) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)


def with_helpers(frozen: Snapshot) -> Any:
    """The function, once compiled code can call those that it uses."""
    for helper in frozen.helpers:
        register_jitable(**CAREFUL)(helper)
    return frozen.function


@contextmanager
def compiling_for_user(title: str, remedies: Mapping[str, str]) -> Iterator[None]:
    try:
        with compiling():
            yield
    except Exception as error:  # numba raises many kinds, not all of them its own
        known = (text for phrase, text in {**remedies, **REMEDIES}.items() if phrase in str(error))
        raise TypeError(f"{title} cannot be compiled: {_gist(error)}. {next(known, ALLOWED)}") from error


def _gist(error: Exception) -> str:
    """The cause, out of a message that can run to pages."""
    lines = re.sub(r"\x1b\[\d*m", "", str(error)).splitlines()
    said = [line.strip() for line in lines if line.strip() and not line.startswith("Failed in")]
    count = 2 if said and said[0].endswith(":") else 1
    return " ".join(said[:count]).rstrip(".")[:300] or repr(error)
