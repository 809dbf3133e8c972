"""The one place that calls hooks. It checks each result, and names the component at fault."""

import copy
import functools
import traceback
import types
from collections.abc import Callable, Generator, Iterator, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import pluggy

from graftree.arrays import Array
from graftree.errors import DataError, HookError
from graftree.hooks.components import (
    SPECS,
    Implementation,
    acting_as,
    arguments_of,
    name_of,
    parameters_of,
)
from graftree.hooks.results import CHECKS, BadResult
from graftree.hooks.specs import hookimpl
from graftree.hooks.training_data import Statistics, TrainingData
from graftree.hooks.views import BestSplits, ColumnBests, Nodes, Splits
from graftree.tree.predictors import Predictor, TreePredictor
from graftree.tree.tree import ENGINE_REASONS, SPLIT, Tree

_FRAMEWORK = str(Path(__file__).parents[1])


def _blame(who: str, hook: str, error: Exception) -> Exception:
    if isinstance(error, HookError | DataError | MemoryError | Warning):
        return error
    if isinstance(error, BadResult):
        return HookError(f"{hook} of the {who} returned {error}")
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if not frame.filename.startswith(_FRAMEWORK)]
    place = f" ({Path(theirs[0].filename).name}, line {theirs[0].lineno})" if theirs else ""
    blamed = HookError(f"{hook} of the {who} raised {type(error).__name__}: {error}{place}")
    blamed.__cause__ = error
    return blamed


def _guarded(who: str, component: object, impl: Implementation) -> Callable[..., Any]:
    """The method as pluggy will call it: with all the hook's arguments, and checked."""
    method, check, offered = (
        getattr(component, impl.method),
        CHECKS[impl.hook],
        arguments_of(impl.hook),
    )
    wanted = [offered.index(name) for name in impl.arguments]
    gathers = not SPECS[impl.hook].graftree_spec["firstresult"]

    def call(*inputs: Any) -> Any:
        try:
            return check(method(*[inputs[place] for place in wanted]), *inputs)
        except Exception as error:
            blamed = _blame(who, impl.hook, error)
        raise blamed

    def wrap(*inputs: Any) -> Generator[None, Any, Any]:
        try:
            result = yield from method(*[inputs[place] for place in wanted])
            if gathers:
                results = result if isinstance(result, list) else [result]
                return [check(each, *inputs) for each in results]
            return check(result, *inputs)
        except Exception as error:
            blamed = _blame(who, impl.hook, error)
        raise blamed

    guard: Callable[..., Any] = wrap if impl.wraps else call
    vars(guard)["__wrapped__"] = _signature_of(impl.hook)  # pluggy reads the arguments from this
    return hookimpl(wrapper=impl.wraps)(guard)


@functools.cache
def _signature_of(hook: str) -> Callable[..., Any]:
    return types.MethodType(SPECS[hook], object())


@hookimpl(trylast=True)
def _class_shares(nodes: Nodes) -> tuple[Array, Array]:
    return np.array(nodes.class_shares), np.array(nodes.class_shares)


@hookimpl(trylast=True)
def _equal_weights(data: TrainingData) -> Array:
    return np.ones(data.n_features)


@hookimpl(trylast=True)
def _the_tree(tree: Tree) -> Predictor:
    return TreePredictor(tree)


# What happens when a config names no component for a role. Wrappers see these results too.
_DEFAULTS: dict[str, Callable[..., Any]] = {
    "label_leaves": _class_shares,
    "weigh_features": _equal_weights,
    "fit_classifier": _the_tree,
    "compare_features": hookimpl(trylast=True)(lambda best: best.scores),
    "min_branch_weight": hookimpl(trylast=True)(lambda known: np.zeros_like(known)),
}


class _Manager(pluggy.PluginManager):
    """Plugins here are bare namespaces of guards, so `register` need look at nothing else."""

    def plug(self, guards: dict[str, Callable[..., Any]]) -> object:
        plugin = _Guards()
        vars(plugin).update(guards)
        self.register(plugin)
        return plugin


class _Guards:
    def __dir__(self) -> list[str]:
        return list(vars(self))


class Hooks:
    """The components of one fit, built afresh and registered on a manager of their own."""

    def __init__(self, components: Sequence[tuple[str, object]]) -> None:
        self._manager = _Manager("graftree")
        self._acting: dict[str, list[str]] = {}  # by hook, who implements it, in calling order
        self._pruners: list[tuple[str, object]] = []
        self.reasons = list(ENGINE_REASONS)
        self._claims: list[Any] = []  # of convexity, by all that touch a score
        self.sums_in_search = False
        wrapped = set()
        # pluggy calls the last registered first, and makes it the outermost wrapper.
        for role, given in reversed(components):
            component = type(given)(**copy.deepcopy(parameters_of(given)))
            who, guards = f"{role} {name_of(type(given))!r}", {}
            for impl in acting_as(role, type(given)):
                guards[impl.hook] = _guarded(who, component, impl)
                if impl.wraps:
                    wrapped.add(impl.hook)
                else:
                    self._acting.setdefault(impl.hook, []).insert(0, who)
            plugin = self._manager.plug(guards)
            if role == "pruning":
                self._pruners.insert(0, (who, plugin))
            if "score_splits" in guards:
                self._claims.append(getattr(component, "convex", False))
            self.sums_in_search |= role in ("criterion", "wrapper") and "row_statistics" in guards
        self._present = wrapped | self._acting.keys()
        self.grows = "score_splits" in self._acting
        self._manager.plug({hook: _DEFAULTS[hook] for hook in wrapped & _DEFAULTS.keys()})
        specs = _Guards()
        vars(specs).update({hook: _signature_of(hook) for hook in self._present})
        if self._present:
            self._manager.add_hookspecs(specs)  # type: ignore[arg-type]
        self._call = self._manager.hook

    def has(self, hook: str) -> bool:
        return hook in self._present

    def is_convex(self, data: TrainingData) -> bool:
        return all(claim(data) if callable(claim) else claim for claim in self._claims)

    def check_data(self, data: TrainingData) -> None:
        if self.has("check_data"):
            self._call.check_data(data=data)

    def row_statistics(self, data: TrainingData) -> Statistics:
        named: dict[str, Array] = {}
        for declared in self._call.row_statistics(data=data) if self.has("row_statistics") else ():
            for name, values in declared.items():
                if not np.array_equal(named.setdefault(name, values), values):
                    raise HookError(f"Two components declare different row statistics as {name!r}.")
        return Statistics.of(named)

    def score_splits(self, splits: Splits) -> Array:
        return np.asarray(self._call.score_splits(splits=splits))

    def compare_features(self, best: ColumnBests) -> Array:
        return np.asarray(self._call.compare_features(best=best))

    def min_branch_weight(self, nodes: Nodes, known: Array) -> Array:
        return np.asarray(self._call.min_branch_weight(nodes=nodes, known=known))

    def stop_before(self, nodes: Nodes) -> Array:
        """[node] the first rule that stops it, as an index into `reasons`; 0 if none does."""
        return self._first_reason("stop_before", self._call.stop_before(nodes=nodes), len(nodes))

    def stop_after(self, nodes: Nodes, best: BestSplits) -> Array:
        """Like `stop_before`."""
        masks = self._call.stop_after(nodes=nodes, best=best)
        return self._first_reason("stop_after", masks, len(nodes))

    def _first_reason(self, hook: str, masks: list[Array], n_nodes: int) -> Array:
        rules = self._acting.get(hook, [])
        if len(rules) != len(masks):
            rules = ["a wrapper"] * len(masks)
        reason = np.zeros(n_nodes, np.int64)
        for who, mask in zip(rules[::-1], masks[::-1], strict=True):
            if who not in self.reasons:
                self.reasons.append(who)
            reason[mask] = self.reasons.index(who)
        return reason

    def label(self, tree: Tree, nodes: Nodes) -> Tree:
        label = self._call.label_leaves if self.has("label_leaves") else _class_shares
        scores, probabilities = label(nodes=nodes)
        return attrs.evolve(tree, scores=scores, probabilities=probabilities)

    def pruners(self) -> Iterator[Callable[[Tree, TrainingData], Tree]]:
        for who, plugin in self._pruners:
            others = [other for _, other in self._pruners if other is not plugin]
            yield functools.partial(_prune, who, self._manager.subset_hook_caller("prune", others))

    def weigh_features(self, tree: Tree, data: TrainingData) -> Array:
        if not self.has("weigh_features"):
            return _equal_weights(data)
        return np.array(self._call.weigh_features(tree=tree, data=data))

    def fit_classifier(self, tree: Tree, weights: Array, data: TrainingData) -> Predictor:
        if not self.has("fit_classifier"):
            return _the_tree(tree)
        predictor: Predictor = self._call.fit_classifier(tree=tree, weights=weights, data=data)
        return predictor

    def measure(self, fold: object) -> float:
        return float(self._call.measure(fold=fold))


def _prune(who: str, call: Callable[..., Tree], tree: Tree, data: TrainingData) -> Tree:
    pruned = call(tree=tree, data=data)
    made_leaves = (pruned.n_children == 0) & (pruned.reason == SPLIT)
    reason = np.where(made_leaves, len(pruned.reasons), pruned.reason)
    return attrs.evolve(pruned, reason=reason, reasons=(*pruned.reasons, who))
