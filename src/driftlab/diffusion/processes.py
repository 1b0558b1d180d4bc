"""The three SDEs with closed-form moments."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from driftlab.diffusion import schemes
from driftlab.diffusion.coefficients import Lines, steepest_drift
from driftlab.diffusion.moments import closed_moments
from driftlab.diffusion.paths import Paths, real_times, require_in_order
from driftlab.machinery.arguments import Floats, fits_in_memory, integer, numeric, quoted, real
from driftlab.machinery.frozen import Frozen
from driftlab.machinery.streams import Seed
from driftlab.simulation.simulate import DEFAULT_RUNS

STEPS_PER_RELAXATION = 1000
ROUNDING = 1e-12
MAX_SIGMA = 1e150


class Process(Frozen, ABC):
    """An Itô process whose drift, and the variance of whose noise, are linear in the state."""

    @abstractmethod
    def _lines(self) -> Lines: ...

    def moments(self, times: ArrayLike, *, start: float, start_variance: float = 0) -> tuple[Floats, Floats]:
        """The mean and the variance at each of `times`, in closed form.

        :param start: the start, or its mean.
        :param start_variance: the variance of a random start that is independent of the noise.
        """
        mean = float(self._starts(real("start", start), 1)[0])
        variance = real("start_variance", start_variance, least=0)
        return closed_moments(self._lines(), real_times(times), mean, variance)

    def sample(
        self,
        times: ArrayLike,
        *,
        start: ArrayLike,
        runs: int = DEFAULT_RUNS,
        step: float | None = None,
        scheme: str = "euler",
        seed: Seed | None = None,
        workers: int | None = None,
    ) -> Paths:
        """Independent paths, kept only at `times`.

        :param start: a number, or one for each run.
        :param step: the longest step; each gap between two times is cut into equal ones. By default it is a
            thousandth of the time 1 / abs(slope of the drift). A step longer than that time is refused.
        :param scheme: "euler" (Euler-Maruyama) or "milstein". Neither clips: a path may overshoot a boundary at
            which the noise vanishes, and then follows the drift alone.
        :param seed: as in `runtimes`. For given times and step, path i depends on the seed and on i alone.
        """
        lines, starts = self._lines(), self._starts(start, integer("runs", runs, least=1))
        if step is None:
            step = 1 / max(STEPS_PER_RELAXATION * steepest_drift(lines), 1e-299)
        return schemes.sample(
            lines,
            times,
            lambda first, _: starts[first : first + schemes.BLOCK],
            runs=runs,
            step=step,
            scheme=scheme,
            seed=seed,
            workers=workers,
        )

    def driven_by(self, brownian: Paths, *, start: ArrayLike, scheme: str = "euler") -> Paths:
        """The paths that these Brownian paths cause, with one step for each of theirs. See `sample`."""
        require_in_order("brownian", brownian)
        return schemes.follow(self._lines(), brownian, self._starts(start, len(brownian)), scheme)

    def _starts(self, start: ArrayLike, runs: int) -> Floats:
        fits_in_memory(f"runs={runs}", 8 * runs)
        starts = numeric("start", start)
        if starts.shape not in ((), (runs,)):
            raise ValueError(f"start must be a number, or one for each of {runs} runs, not {quoted(start)}")
        for extreme in (starts.min(), starts.max()):
            self._require_noise("start", float(extreme))
        return np.broadcast_to(starts, runs)

    def _require_noise(self, name: str, x: float) -> None:
        lines = self._lines()
        variance = lines.sde_terms(x)[1]
        if variance < -ROUNDING * lines.second_at_zero:
            raise ValueError(f"the noise would have the negative variance {variance:g} at {name}={x:g}")


class Additive(Process):
    """dX = b dt + sigma dB. Both schemes are exact for it, at any step."""

    def __init__(self, b: float, sigma: float) -> None:
        self.b, self.sigma = real("b", b), real("sigma", sigma, least=0, most=MAX_SIGMA)

    def _lines(self) -> Lines:
        return Lines(float(self.b), 0.0, float(self.sigma) ** 2, 0.0)


class Multiplicative(Process):
    """dX = -b X dt + sigma sqrt(X) dB, with b > 0. It stays at 0 once it gets there."""

    def __init__(self, b: float, sigma: float) -> None:
        self.b, self.sigma = real("b", b, above=0), real("sigma", sigma, least=0, most=MAX_SIGMA)

    def _lines(self) -> Lines:
        return Lines(0.0, -float(self.b), 0.0, float(self.sigma) ** 2)


class Linear(Process):
    """dX = a (b - X) dt + sqrt(alpha - beta X) dB, with a > 0, alpha >= 0 and alpha - beta b >= 0."""

    def __init__(self, a: float, b: float, alpha: float, beta: float) -> None:
        self.a, self.b = real("a", a, above=0), real("b", b)
        self.alpha, self.beta = real("alpha", alpha, least=0), real("beta", beta)
        self._require_noise("b", self.b)

    def _lines(self) -> Lines:
        return Lines(float(self.a) * self.b, -float(self.a), float(self.alpha), -float(self.beta))
