"""Find the parts among a file's functions and classes, and plan the calls that compute each."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from compare.marking.exercises import PriorKind
from compare.marking.reading.binder import (
    AS_PRIOR,
    PRIOR_MATRIX,
    Binding,
    bind,
    globals_of,
    in_documented_order,
    parameters,
)
from compare.marking.reading.names import ROLES, Names

_FROM_DATA = {"inputs", "targets", "prior", "noise"}
# For each part, the sets of families from which it can be computed.
NEEDS = {
    "basis": [{"inputs", "centres", "width"}, {"inputs", "degree"}, {"inputs", "size"}],
    "posterior": [_FROM_DATA],
    "update": [_FROM_DATA],
    "predictive": [{"new inputs", "mean", "cov"}, {"new inputs", *_FROM_DATA}],
    "evidence": [_FROM_DATA],
    "hyperparameters": [{"inputs", "targets"}],
    "draws": [{"mean", "cov"}, _FROM_DATA],
}
PIECE_NEEDS = {
    "mean": [_FROM_DATA, {"inputs", "targets", "noise", "cov"}],
    "cov": [{"inputs", "prior", "noise"}],
    "precision": [{"inputs", "prior", "noise"}],
    "predictive_mean": [{"new inputs", "mean"}, {"new inputs", *_FROM_DATA}],
    "predictive_variance": [{"new inputs", "cov"}, {"new inputs", "inputs", "prior", "noise"}],
    "predictive_sd": [{"new inputs", "cov"}, {"new inputs", "inputs", "prior", "noise"}],
}


@dataclass
class Plan:
    """One part of an implementation: a function, or a class to build, teach and then ask."""

    part: str
    label: str
    ask: Binding | None = None  # None where learning is itself the part
    build: Binding | None = None
    learn: Binding | None = None
    learns_in_steps: bool = False
    piece: str | None = None  # the one quantity that it returns, if it is named for one
    missing: set[str] = field(default_factory=set)  # the families that no name gives

    @property
    def bindings(self) -> list[Binding]:
        return [binding for binding in (self.build, self.learn, self.ask) if binding]

    @property
    def roles(self) -> set[str]:
        return {role for binding in self.bindings for role in binding.all_roles.values()}

    @property
    def families(self) -> set[str]:
        return {ROLES[role].family for role in self.roles}

    @property
    def prior_kind(self) -> PriorKind:
        """The most general prior that the code can be told about."""
        roles = self.roles
        scalar = roles & {"prior_precision", "prior_variance", "prior_sd"}
        return PriorKind(
            mean="prior_mean" in roles,
            matrix=bool(roles & set(PRIOR_MATRIX)) and not scalar,
            unknown_noise=bool(roles & {"b_0", "b_N"}),
        )


def plans_for(name: str, subject: Callable[..., Any], names: Names, chosen: bool) -> list[Plan]:
    """The parts that a function or class computes. One that the user has `chosen` has some."""
    if inspect.isclass(subject):
        return [_completed(plan, names) for plan in _class_plans(name, subject, names)]
    part = names.part(name)
    if part is None and not chosen:
        return []
    as_posterior = in_documented_order(bind(name, subject, "posterior", names))
    families = [ROLES[role].family for role in as_posterior.roles.values()]
    documented = families == ["inputs", "targets", "prior", "noise"]
    if part == "update" and not {"mean", "prior mean"} & set(families):
        part = "posterior"  # it is given no earlier state, so it starts from the prior
    elif part is None or (chosen and documented and part in ("basis", "predictive")):
        part = "posterior"
    piece = names.piece(name)
    if part == "posterior" and not piece:
        return [_completed(Plan(part, name, as_posterior), names)]
    return [_completed(Plan(part, name, bind(name, subject, part, names), piece=piece), names)]


def _class_plans(name: str, cls: type, names: Names) -> Iterator[Plan]:
    methods = [
        (method, function, part)
        for method, function in inspect.getmembers(cls, inspect.isroutine)
        if (part := names.part(method)) and not method.startswith("__")
    ]

    def bound(method: str, function: Callable[..., Any], part: str) -> Binding:
        takes_self = inspect.isfunction(inspect.getattr_static(cls, method))
        return bind(method, function, part, names, method=takes_self)

    def build() -> Binding:
        return bind(name, cls, "posterior", names)

    # The method that learns is the one that takes the data, unless the constructor does.
    has_data = "targets" in build().roles.values()
    learners: dict[str, tuple[str, Callable[..., Any], str]] = {}
    for method, function, part in sorted(
        methods, key=lambda m: (m[0] not in names.given, "_" in m[0])
    ):
        if part in ("posterior", "update") and not names.piece(method):
            binding = bound(method, function, part)
            if has_data or len(binding.roles) + len(binding.unread) >= 2:
                learners.setdefault(part, (method, function, part))
    if has_data and "update" in learners:  # it would see the data twice, or sees none of its own
        learners.setdefault("posterior", learners.pop("update"))

    def plan(part: str, label: str, learner: str | None, ask: Binding | None = None) -> Plan:
        learn = bound(*learners[learner]) if learner else None
        return Plan(part, f"{name}.{label}", ask, build(), learn, learner == "update")

    for part, (method, _, _) in learners.items():
        yield plan(part, method, part)
    if has_data and not learners:
        yield plan("posterior", "__init__", None)
    first = min(learners, default=None)  # "posterior" sorts before "update"
    for method, function, part in methods:
        if part in ("basis", "posterior", "update"):
            continue
        if method.startswith("_") and method not in names.given:
            continue
        ask = bound(method, function, part)
        self_contained = part == "hyperparameters" and "targets" in ask.roles.values()
        found = plan(part, method, None if self_contained else first, ask)
        found.piece = names.piece(method)
        yield found


def _completed(plan: Plan, names: Names) -> Plan:
    """Settle the roles that depend on the part, and note what no name gives."""
    for binding in plan.bindings:
        starts_from_prior = plan.part in ("posterior", "update") and not plan.piece
        if binding is not plan.ask or starts_from_prior:
            renamed = AS_PRIOR | {"new_inputs": "inputs"}
            binding.roles = {name: renamed.get(role, role) for name, role in binding.roles.items()}
    if plan.part == "predictive" and plan.ask:
        _name_the_new_points(plan.ask)

    needs = PIECE_NEEDS[plan.piece] if plan.piece else NEEDS[plan.part]

    own, options = plan.families, []
    for needed in needs[::-1] if "targets" in own else needs:  # in a tie, the first stands
        wanted = needed | {"size"}
        if "prior" in needed - own:
            wanted.add("prior mean")
        if plan.part == "predictive":
            wanted.add("noise")
        found = [globals_of(binding, plan.part, wanted - own, names) for binding in plan.bindings]
        given = {ROLES[role].family for roles in found for role in roles.values()}
        options.append((needed - own - given, found))
    plan.missing, found = min(options, key=lambda option: len(option[0]))
    for binding, roles in zip(plan.bindings, found, strict=True):
        binding.global_roles = roles
    return plan


def _name_the_new_points(binding: Binding) -> None:
    """In `predict(X)`, X is where to predict. Beside `X_train` or `Phi`, so is `x`."""
    if "new_inputs" in binding.roles.values():
        return
    inputs = [name for name, role in binding.roles.items() if ROLES[role].family == "inputs"]
    inputs.sort(key=lambda name: ("train" in name.lower(), binding.roles[name] == "design"))
    if inputs:
        binding.roles[inputs[0]] = "new_inputs"
        binding.assumed += inputs[:1] if len(inputs) > 1 else []


def takes_many_points(binding: Binding) -> bool:
    """Whether the new points have a matrix's name, `X` or `Phi`, and not one point's, `x`."""
    new = [
        p.name for p in parameters(binding.function) if binding.roles.get(p.name) == "new_inputs"
    ]
    return any(not name.islower() for name in new)
