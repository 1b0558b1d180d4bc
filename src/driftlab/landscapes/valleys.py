"""Valley and ValleyPath (Pérez Heredia, Definitions 6.2 and 6.4), laid on a long k-path."""

import math
from typing import NamedTuple

from driftlab.landscapes.long_paths import PathLandscape, path_length
from driftlab.landscapes.path_kernel import Profile
from driftlab.landscapes.values import EXACT_IN_FLOATS, LARGEST_DENOMINATOR, as_typed
from driftlab.machinery.arguments import integer, real
from driftlab.machinery.compiling import kernel

LARGEST_DEPTH = 1e100


@kernel
class Sawtooth(NamedTuple):
    """The depths are `fall / scale` and `rise / scale`. One division, at the end, keeps ties exact."""

    l1: int
    l2: int
    fall: float
    rise: float
    scale: float
    first_valley: int

    def height_at(self, position: float) -> float:
        passed, step = divmod(int(position), self.l1 + self.l2)
        unit = float(self.l1) * self.l2
        lift = (self.first_valley + passed) * unit * (self.rise - self.fall)
        if step <= self.l1:
            return (lift + float(self.l1 - step) * self.l2 * self.fall) / (unit * self.scale)
        return (lift + float(step - self.l1) * self.l1 * self.rise) / (unit * self.scale)


class ValleysInARow(PathLandscape):
    #: The number j of the first valley. Valley j has its bottom at height j (d2 - d1).
    first_valley: int

    def __init__(self, n: int, l1: int, l2: int, d1: float, d2: float, m: int, k: int | None) -> None:
        super().__init__(n, k)
        self.l1, self.l2 = integer("l1", l1, least=1), integer("l2", l2, least=1)
        self.d1, self.d2 = real("d1", d1, above=0), real("d2", d2, above=0, most=LARGEST_DEPTH)
        if self.d2 <= self.d1:
            raise ValueError(
                f"d2 must exceed d1, so that the far side is the optimum, but d1={d1} and d2={d2}"
            )
        self.length = m * (self.l1 + self.l2) + 1
        self._require_room("l1 + l2" if m == 1 else "m (l1 + l2)")

        fall, rise = as_typed(self.d1), as_typed(self.d2)
        self._scale = math.lcm(fall.denominator, rise.denominator)
        self._fall, self._rise = int(fall * self._scale), int(rise * self._scale)
        self._require_distinct_heights()

    def _require_room(self, steps: str) -> None:
        if self.length > EXACT_IN_FLOATS:
            raise ValueError(
                f"{steps} must be below 2^53, where floats skip integers, not {self.length - 1:,}"
            )
        if self.length > (room := path_length(self.n, self.k)):
            blocks = ((self.length - 2) // self.k + 1).bit_length()
            raise ValueError(
                f"{steps} = {self.length - 1:,} steps do not fit on the long {self.k}-path of n={self.n} bits, "
                f"which has {room - 1:,}; with k={self.k} they fit from n={blocks * self.k}"
            )

    def _require_distinct_heights(self) -> None:
        smallest = self.finest_step(0)
        if smallest < 4 * math.ulp(top := self.height(self.length - 1)):
            raise ValueError(
                f"d1/l1, d2/l2 and d2 - d1 must show beside the optimum's height {top:g}, "
                f"but floats would round away the smallest, {smallest:g}"
            )

    def finest_step(self, near: float) -> float:
        return min(self.d1 / self.l1, self.d2 / self.l2, self.d2 - self.d1)

    def height(self, position: int) -> float:
        l1, l2, fall, rise = self.l1, self.l2, self._fall, self._rise
        passed, step = divmod(position, l1 + l2)
        lift = (self.first_valley + passed) * (rise - fall)
        if step <= l1:
            return ((lift + fall) * l1 - step * fall) / (l1 * self._scale)
        return (lift * l2 + (step - l1) * rise) / (l2 * self._scale)

    def profile(self) -> Profile:
        if self._scale > LARGEST_DENOMINATOR**2:  # no simple fractions, and their multiples might overflow
            return Sawtooth(self.l1, self.l2, float(self.d1), float(self.d2), 1.0, self.first_valley)
        whole = float(self._fall), float(self._rise), float(self._scale)
        return Sawtooth(self.l1, self.l2, *whole, self.first_valley)


class Valley(ValleysInARow):
    """From height `d1` down to 0 in `l1` steps, then up to `d2` > `d1` in `l2` steps.

    The steps are the first of a long k-path, and all other strings have fitness -inf.
    `k` must divide n, and is sqrt(n) if left out.
    """

    first_valley = 0

    def __init__(self, n: int, l1: int, l2: int, d1: float, d2: float, *, k: int | None = None) -> None:
        super().__init__(n, l1, l2, d1, d2, 1, k)


class ValleyPath(ValleysInARow):
    """`m` copies of `Valley` in a row, each `d2 - d1` above the last. The first peak has height `d2`."""

    first_valley = 1

    def __init__(
        self, n: int, l1: int, l2: int, d1: float, d2: float, m: int, *, k: int | None = None
    ) -> None:
        self.m = integer("m", m, least=1)
        super().__init__(n, l1, l2, d1, d2, self.m, k)
