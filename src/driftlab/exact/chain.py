"""The questions that an exact chain answers."""

import math
import numbers
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from driftlab.exact.costs import Price
from driftlab.exact.doubling import solve_mixing
from driftlab.exact.evolution import MAX_SQUARED_STATES, laws_at
from driftlab.exact.exploring import explore
from driftlab.exact.matrices import in_order, line_matrix, read_matrix
from driftlab.exact.potentials import DriftAnalysis, analyse, drift_of
from driftlab.exact.quantiles import quantiles
from driftlab.exact.sampling import sample_hitting_times
from driftlab.exact.variance import log_variance
from driftlab.exact.views import MatrixView, View
from driftlab.exact.wide import log_mean
from driftlab.landscapes.values import faithful_floats
from driftlab.machinery.arguments import (
    Floats,
    Integers,
    Mask,
    by_label,
    fits_in_memory,
    instance,
    integer,
    is_labelled,
    numeric,
    probability,
    quoted,
    real,
    time_points,
)
from driftlab.machinery.measured.arrays import exact, observed, operand, probabilities, tag
from driftlab.machinery.measured.origins import LOGARITHM, PROBABILITY, UNITS
from driftlab.machinery.streams import Seed, checked_seed
from driftlab.spaces.base import Moves, log_uniform_on

Answer = TypeVar("Answer")

LN10 = math.log(10)
LOG_LARGEST_FLOAT = math.log(np.finfo(float).max)


class RuntimeDistribution(NamedTuple):
    """P(T = t), P(T <= t) and P(T > t). Each is computed by itself, so small tails keep their digits."""

    pmf: Floats
    cdf: Floats
    survival: Floats


class MarkovChain:
    """A finite Markov chain, from its transition matrix. For an algorithm, use `markov_chain`.

    :param matrix: square: dense, scipy.sparse or a DataFrame. Rows may miss 1 by up to 1e-6, and are then scaled to it.
    :param states: a label for each row; by default a DataFrame's own, or 0, 1, 2, ...
    :param until: the state or states in which a run ends; by default the absorbing ones. Every question about
        runs honours it.
    :param fitness: a value for each state, for `fitness_moments`.
    :param log: whether `matrix` holds natural logarithms, for probabilities below 1e-308.
    :param start: the default for every question; else it is "uniform".
    :param name: how it prints, as on the card of a check.

    A question's `start` is a state, a list or dictionary of probabilities, "uniform", "stationary" or "worst".
    """

    def __init__(
        self,
        matrix: Any,
        *,
        states: Sequence[Any] | None = None,
        until: Any = None,
        fitness: ArrayLike | None = None,
        log: bool = False,
        start: Any = None,
        name: str = "",
    ) -> None:
        matrix, states = in_order(matrix, states)
        self._view: View = MatrixView(*read_matrix(matrix, log=log), states, fitness, start)
        self._until, self._name = until, str(name)
        self._view.log_start(start)
        if until is not None:
            self._view.goal(until)

    @staticmethod
    def on_line(up: ArrayLike, down: ArrayLike = 0, **options: Any) -> "MarkovChain":
        """A walk on 0, ..., k that goes from i to i + 1 with chance `up[i]`, and back with `down[i]`.

        Otherwise it stays. One of the two may be a single number. The options are those of `MarkovChain`.
        """
        return MarkovChain(line_matrix(up, down), **options)

    @staticmethod
    def from_step(
        step: Callable[[Any], Any], *, start: Any, until: Any = None, **options: Any
    ) -> "MarkovChain":
        """The chain of all that can be reached from `start`, up to a million states. A state is any hashable value.

        :param step: gives the next states with their chances: a dictionary, or a list of pairs that may repeat a state.
        :param start: a state, or a dictionary of states with their chances. It becomes the default start.
        :param until: where a run ends, and no step is made: a function of the state, a state, or a list or set of them.

        The options are `name`, and `fitness` as a function of the state.
        """
        origins = list(start) if isinstance(start, Mapping) else [start]
        instance("start", origins[0] if origins else [], Hashable, "(0, 1)")
        listed = until if isinstance(until, list | set | range) else [until] * (until is not None)
        ends = until if callable(until) else set(listed).__contains__
        matrix, states = explore(step, origins, ends)
        if callable(fitness := options.get("fitness")):
            options["fitness"] = list(map(fitness, states))
        law = start if isinstance(start, Mapping) else {start: 1}
        goal = None if until is None else np.array([bool(ends(state)) for state in states])
        if goal is not None and not goal.any():
            raise ValueError(
                f"until is met in none of the {len(states):,} states that {quoted(start)} leads to"
            )
        return MarkovChain(matrix, states=states, start=law, until=goal, **options)

    def __repr__(self) -> str:
        return self._name or f"<MarkovChain on {len(self.states)} states>"

    @property
    def states(self) -> NDArray[Any]:
        """The labels of the states, in the order of every array that has one entry per state."""
        return self._view.states.copy()

    @property
    def fitness(self) -> Floats:
        """The fitness of each state."""
        return self._view.fitness.copy()

    def transition_matrix(self, *, log: bool = False) -> Floats:
        """The dense matrix of one step, or its natural logarithm."""
        size, (sources, targets, log_p) = len(self._view.states), self._moves()
        fits_in_memory(f"a dense matrix of {size:,} states", 8 * size**2)
        matrix = np.full((size, size), -np.inf)
        matrix[sources, targets] = log_p
        return exact(
            matrix if log else np.exp(matrix, out=matrix),
            "logarithm of a transition" if log else "chance of a transition",
        )

    def expected_runtime(
        self, *, start: Any = None, until: Any = None, unit: str = "iterations", cost: Any = None
    ) -> float:
        """The expected number of "iterations" or "evaluations". Infinite only if the target may never be reached.

        :param cost: what a step from each state adds, in place of 1: a function of the state, an array or a number.
        """
        log10 = self.log10_expected_runtime(start=start, until=until, unit=unit, cost=cost)
        return _unlogged(log10, "expected_runtime")

    def log10_expected_runtime(
        self, *, start: Any = None, until: Any = None, unit: str = "iterations", cost: Any = None
    ) -> float:
        """The decimal logarithm of `expected_runtime`, which has no upper limit."""

        def answer(view: View, goal: Mask, log_start: Floats, price: Price) -> float:
            log_time = log_mean(log_start, view.log_runtimes(goal, price))
            return exact(log_time / LN10, "expected runtime", LOGARITHM + price.unit)

        return self._about_runs(answer, start, until, unit, cost)

    def expected_runtimes(self, *, until: Any = None, unit: str = "iterations", cost: Any = None) -> Floats:
        """`expected_runtime` from each state."""
        return _unlogged(self.log10_expected_runtimes(until=until, unit=unit, cost=cost), "expected_runtimes")

    def log10_expected_runtimes(
        self, *, until: Any = None, unit: str = "iterations", cost: Any = None
    ) -> Floats:
        """The decimal logarithms of `expected_runtimes`."""
        price = self._price(self._view, unit, cost)
        logs = self._ask(lambda view: view.log_runtimes(self._goal(view, until), price), finer=False)
        return exact(logs / LN10, "expected runtime", LOGARITHM + price.unit)

    def runtime_variance(
        self, *, start: Any = None, until: Any = None, unit: str = "iterations", cost: Any = None
    ) -> float:
        """The variance of the runtime, with the options of `expected_runtime`."""
        log10 = self.log10_runtime_variance(start=start, until=until, unit=unit, cost=cost)
        return _unlogged(log10, "runtime_variance")

    def log10_runtime_variance(
        self, *, start: Any = None, until: Any = None, unit: str = "iterations", cost: Any = None
    ) -> float:
        """The decimal logarithm of `runtime_variance`, which has no upper limit."""

        def answer(view: View, goal: Mask, log_start: Floats, price: Price) -> float:
            logarithm = log_variance(price.runs(view.moves, goal, log_start))
            return exact(logarithm / LN10, "variance of the runtime", LOGARITHM)

        return self._about_runs(answer, start, until, unit, cost)

    def runtime_quantiles(
        self,
        levels: ArrayLike,
        *,
        start: Any = None,
        until: Any = None,
        unit: str = "iterations",
        cost: Any = None,
    ) -> Floats:
        """For each level q, the first t with P(T <= t) >= q, or infinity. The options are `expected_runtime`'s."""
        times, log10 = self._quantiles(levels, start, until, unit, cost)
        _unlogged(log10, "runtime_quantiles")
        return times

    def log10_runtime_quantiles(
        self,
        levels: ArrayLike,
        *,
        start: Any = None,
        until: Any = None,
        unit: str = "iterations",
        cost: Any = None,
    ) -> Floats:
        """The decimal logarithms of `runtime_quantiles`."""
        return self._quantiles(levels, start, until, unit, cost)[1]

    def _quantiles(self, levels: ArrayLike, *question: Any) -> tuple[Floats, Floats]:
        asked = numeric("levels", levels)
        if not asked.size or asked.min() <= 0 or asked.max() > 1:
            raise ValueError(f"levels must be chances above 0, such as [0.5, 0.99], not {quoted(levels)}")
        rising, places = np.unique(asked.ravel(), return_inverse=True)

        def answer(view: View, goal: Mask, log_start: Floats, price: Price) -> tuple[Floats, Floats]:
            found = quantiles(price.runs(view.moves, goal, log_start), rising)
            times, logs = (one[places].reshape(asked.shape) for one in found)
            logs = np.logaddexp(logs, math.log(price.first)) if price.first else logs
            what = "quantile of the runtime"
            return exact(times + price.first, what, price.unit), exact(
                logs / LN10, what, LOGARITHM + price.unit
            )

        return self._about_runs(answer, *question)

    def runtime_distribution(
        self, times: ArrayLike, *, start: Any = None, until: Any = None, unit: str = "iterations"
    ) -> RuntimeDistribution:
        """The law of the runtime at each of `times`, which may be any real numbers."""
        real_times = np.atleast_1d(numeric("times", times))
        whole = (real_times % 1 == 0) & (real_times >= 0)
        given = (
            time_points(times)
            if whole.all()
            else time_points(np.floor(real_times).clip(0)) - (real_times < 0)
        )
        steps = self._view.iterations_within(given, unit)
        asked = np.maximum(steps, 0)
        ends_a_step = whole & (steps > self._view.iterations_within(given - 1, unit))

        def answer(view: View) -> RuntimeDistribution:
            goal, (sources, targets, log_p) = self._goal(view, until), view.moves
            arriving = np.bincount(sources, np.exp(log_p) * (goal[targets] & ~goal[sources]), goal.size)
            weights = np.array([arriving, goal, ~goal])
            now_and_before = np.concatenate([asked, np.maximum(asked - 1, 0)])
            readings = self._over_time(view, now_and_before, start, until, goal, lambda law: weights @ law)
            cdf, survival = np.where(steps < 0, [[0], [1]], np.minimum(readings[: asked.size, 1:], 1).T)
            pmf = np.where(asked == 0, cdf, readings[asked.size :, 0]) * ends_a_step
            return RuntimeDistribution(
                probabilities(pmf, survival > 0, "chance of finishing just then"),
                probabilities(cdf, survival > 0, "chance of having finished"),
                probabilities(survival, cdf > 0, "chance of not having finished"),
            )

        return self._ask(answer)

    def sample_runtimes(
        self,
        *,
        runs: int = 100,
        seed: Seed | None = None,
        start: Any = None,
        until: Any = None,
        unit: str = "iterations",
        cost: Any = None,
    ) -> Floats:
        """Runtimes with the law of real runs, drawn without the iterations in which the state stays as it is.

        They are floats, since they can pass any integer type, and infinite for a run that can no longer finish.
        They come from this chain, so they are no check of it.
        """
        count, stream = integer("runs", runs, least=1), checked_seed(seed)
        fits_in_memory(f"runs={runs}", 9 * count)

        def answer(view: View, goal: Mask, log_start: Floats, price: Price) -> Floats:
            times = sample_hitting_times(*price.runs(view.moves, goal, log_start), count, stream)
            times += price.first
            return observed(times, "runtime", price.unit)

        return self._about_runs(answer, start, until, unit, cost)

    def absorption_probability(self, target: Any, *, before: Any = None, start: Any = None) -> float:
        """The probability of reaching `target` without first meeting `before`, and before the chain's own `until`."""
        log10, sure = self._absorption(target, before, start)
        return probabilities(10**log10, not sure, "chance of absorption")

    def log10_absorption_probability(self, target: Any, *, before: Any = None, start: Any = None) -> float:
        """The decimal logarithm of `absorption_probability`, which has no lower limit."""
        return exact(
            self._absorption(target, before, start)[0], "chance of absorption", LOGARITHM + PROBABILITY
        )

    def _absorption(self, target: Any, before: Any, start: Any) -> tuple[float, bool]:
        """The decimal logarithm of the chance, and whether it is exactly 1."""
        if self._view.is_keyword(start, "worst"):
            raise ValueError(
                "start='worst' is the slowest start, which means nothing for absorption; name a state"
            )

        def answer(view: View) -> tuple[float, bool]:
            wanted = view.subset("target", target)
            avoided = view.subset("before", [] if before is None else before)
            if (wanted & avoided).any():
                raise ValueError(f"target={quoted(target)} and before={quoted(before)} share a state")
            avoided = avoided | (self._stops(view, None) & ~wanted)
            log_start = self._log_start(view, start, None)
            log_time, log_probability = view.hitting(wanted, avoided)
            return min(log_mean(log_start, log_probability), 0.0) / LN10, log_mean(
                log_start, log_time
            ) < math.inf

        return self._ask(answer)

    def distribution(
        self, times: ArrayLike, *, start: Any = None, until: Any = None, unit: str = "iterations"
    ) -> Floats:
        """The law over the states, in a row for each of `times`. It runs on past the optimum, but stops at `until`."""
        asked = self._steps(times, unit)
        fits_in_memory(f"the law at {asked.size} times", 16 * asked.size * len(self._view.states))
        laws = self._ask(
            lambda view: self._over_time(
                view, asked, start, until, self._stops(view, until), lambda law: law
            ),
            finer=False,
        )
        return probabilities(laws, np.count_nonzero(laws, axis=1, keepdims=True) > 1)

    def fitness_moments(
        self, times: ArrayLike, *, start: Any = None, until: Any = None, unit: str = "iterations"
    ) -> tuple[Floats, Floats]:
        """The mean and the variance of the current fitness at each of `times`.

        Where an infeasible state is possible, they are minus infinity and NaN.
        """
        asked = self._steps(times, unit)
        mean, variance = self._ask(lambda view: self._moments(view, view.fitness, asked, start, until))
        return exact(mean, "mean fitness"), exact(variance, "variance of the fitness")

    def moments(
        self, values: Any, times: ArrayLike, *, start: Any = None, until: Any = None, unit: str = "iterations"
    ) -> tuple[Floats, Floats]:
        """Like `fitness_moments`, for a function of the state or an array with a value per state.

        Where the states are those of one component, it is summed over all components, as the fitness is.
        """
        per_state, asked = self._per_state("values", values), self._steps(times, unit)
        mean, variance = self._ask(
            lambda view: self._moments(view, per_state, asked, start, until), finer=False
        )
        return exact(mean, "mean"), exact(variance, "variance")

    def drift(self, potential: Any) -> Floats:
        """E[g(X_t) - g(X_{t+1})] in each state, so positive where the potential g is expected to fall.

        `potential` is a function of the state, or an array with a value per state.
        """
        return exact(
            drift_of(self._view.states, self._moves(), self._per_state("potential", potential)).value, "drift"
        )

    def drift_analysis(self, potential: Any, *, start: Any = None, until: Any = None) -> DriftAnalysis:
        """The best additive, multiplicative and variable-drift bounds from a potential, beside the exact time.

        `potential` is as for `drift`. It must be 0 where a run ends, and positive elsewhere.
        """
        values = self._per_state("potential", potential)

        def answer(view: View) -> DriftAnalysis:
            goal, log_start = self._goal(view, until), self._log_start(view, start, until)
            log10_exact = log_mean(log_start, view.hitting(goal).log_time) / LN10
            return analyse(view.states, view.moves, values, goal, log_start, log10_exact)

        return self._ask(answer, finer=False)

    def stationary_distribution(self, *, log: bool = False) -> Floats:
        """The law that one step leaves unchanged, or its natural logarithm. Refused if there are several."""
        log_law = self._ask(lambda view: view.log_stationary, finer=False)
        if log:
            return exact(log_law.copy(), "logarithm of the stationary law")
        return probabilities(np.exp(log_law), np.isfinite(log_law).sum() > 1, "stationary law")

    def mixing_time(self, *, lazy: bool = False, epsilon: float = 1 / (2 * math.e)) -> int:
        """The first time at which, from every start, the law is within `epsilon` of the stationary one.

        The distance is total variation. For an algorithm it is over the strings, unless `reduction` named other states.
        States of fitness minus infinity do not count as starts. A `lazy` chain stays put half of the time.
        """
        probability("epsilon", real("epsilon", epsilon, least=1e-9))

        def answer(view: View) -> int:
            view.require_single_strings()
            if (size := len(view.states)) > MAX_SQUARED_STATES:
                raise ValueError(f"a mixing time takes at most {MAX_SQUARED_STATES} states, not {size:,}")
            return solve_mixing(view.moves, np.exp(view.log_stationary), view.feasible, epsilon, lazy=lazy)

        return self._ask(answer)

    def _ask(self, answer: Callable[[View], Answer], *, finer: bool = True) -> Answer:
        """`finer` allows other states than `self.states`, where the answer does not depend on them."""
        return answer(self._view)

    def _price(self, view: View, unit: str, cost: Any) -> Price:
        if cost is None:
            return view.price(unit)
        if unit != UNITS[0]:
            raise TypeError("give either unit= or cost=, since each says what to count")
        each = self._per_state("cost", [cost] * len(view.states) if isinstance(cost, numbers.Real) else cost)
        for place in np.flatnonzero(each < 0)[:1]:
            raise ValueError(
                f"cost must be at least 0, but is {each[place]:g} in state {quoted(view.states[place])}"
            )
        return Price(0, each, "cost")

    def _about_runs(
        self,
        answer: Callable[[View, Mask, Floats, Price], Answer],
        start: Any,
        until: Any,
        unit: str,
        cost: Any,
    ) -> Answer:
        def on(view: View) -> Answer:
            price = self._price(view, unit, cost)
            return answer(view, self._goal(view, until), self._log_start(view, start, until, price), price)

        return self._ask(on, finer=cost is None)

    def _identity(self) -> list[Any]:
        """What its answers depend on, for a store."""
        view = self._view
        fitness = getattr(view, "given_fitness", None)
        return [
            repr(view.states.tolist()),
            *view.moves,
            fitness,
            view.log_start(None),
            self._stops(view, None),
        ]

    def _steps(self, times: ArrayLike, unit: str) -> Integers:
        return self._view.iterations_within(time_points(times), unit)

    def _moves(self) -> Moves:
        return self._ask(lambda view: view.moves, finer=False)

    def _ends(self, until: Any) -> Any:
        return self._until if until is None else until

    def _goal(self, view: View, until: Any) -> Mask:
        return view.goal(self._ends(until))

    def _stops(self, view: View, until: Any) -> Mask:
        """Like `_goal`, but nowhere unless someone said so."""
        return np.zeros(len(view.states), bool) if self._ends(until) is None else self._goal(view, until)

    def _log_start(self, view: View, start: Any, until: Any, price: Price | None = None) -> Floats:
        if view.is_keyword(start, "stationary"):
            return view.log_stationary
        if view.is_keyword(start, "worst"):
            view.require_every_start()
            log_times = view.log_runtimes(self._goal(view, until), price or Price(0, 1, ""))
            slowest = log_times >= log_times.max() - 1e-12  # the first of them, whatever rounding says
            return log_uniform_on(np.arange(log_times.size) == slowest.argmax())
        return view.log_start(start)

    def _over_time(
        self, view: View, times: Integers, start: Any, until: Any, stops: Mask, read: Callable[[Floats], Any]
    ) -> Floats:
        law = np.exp(self._log_start(view, start, until))
        ordered, places = np.unique(times, return_inverse=True)
        return np.array([read(later) for later in laws_at(view.moves, law, ordered, stops)])[places]

    def _moments(
        self, view: View, values: Floats, times: ArrayLike, start: Any, until: Any
    ) -> tuple[Floats, Floats]:
        infeasible = values == -np.inf
        finite = np.where(infeasible, 0, values)

        def read(law: Floats) -> tuple[Any, Any]:
            if law[infeasible].any():
                return -np.inf, np.nan
            mean = law @ finite
            return mean, law @ (finite - mean) ** 2

        mean, variance = self._over_time(
            view, time_points(times), start, until, self._stops(view, until), read
        ).T
        return mean, variance

    def _per_state(self, name: str, values: Any) -> Floats:
        states = self._view.states
        listed = [values(state) for state in states.tolist()] if callable(values) else values
        array = faithful_floats(
            name, by_label(name, listed, states.tolist()) if is_labelled(listed) else listed
        )
        if array.size != len(states):
            raise ValueError(f"{name} must have one value for each of {len(states)} states, not {array.size}")
        return array


def _unlogged(log10: Any, method: str) -> Any:
    values, origin = operand(log10)
    largest = np.max(values, where=np.less(values, np.inf), initial=0)
    if largest * LN10 > LOG_LARGEST_FLOAT:
        raise OverflowError(
            f"{origin.what} is about 1e{largest:.0f}, too large for a float; use log10_{method}"
        )
    return tag(10.0**values, origin._replace(unit=origin.unit.removeprefix(LOGARITHM)))
