"""Running the checks on a component, a file or a package, from pytest or the command line."""

import os
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import attrs

from graftree.config import Draft, names_a_file
from graftree.errors import ConfigError, GraftreeError
from graftree.hooks.components import is_component, name_of, roles_of
from graftree.hooks.registry import find_component, load_local_file, packages, same_name
from graftree.kit.checks import Fault, Subject, checks_for, slowness


@attrs.frozen
class CheckReport:
    """The checks of one component in one role: for each, what went wrong, or None."""

    title: str
    faults: Mapping[str, str | None]
    slowness: float | None  # of a criterion, against the built-in entropy

    @property
    def passed(self) -> bool:
        return not any(self.faults.values())

    def __str__(self) -> str:
        lines, said = [f"{self.title}: {'passed' if self.passed else 'FAILED'}"], set()
        for name, fault in self.faults.items():
            lines.append(f"  {'FAIL' if fault else 'ok  '}  {name}")
            if (
                fault
                and (gist := fault.partition(" for the counts")[0].partition("\n")[0]) not in said
            ):
                lines += [f"          {line}" for line in fault.split("\n")]
                said.add(gist)
        if self.slowness:
            lines.append(
                f"  speed: {self.slowness:.1f}× the time of the built-in entropy, "
                "for each candidate"
            )
        return "\n".join(lines)


def check(target: Any, **parameters: Any) -> list[CheckReport]:
    """Check a component, or all those of a file or an installed package.

    `target` is a component, called or not; its name; a path; or `package:`. Raises AssertionError,
    with the smallest table that shows each fault, so it can be the whole body of a test.
    """
    __tracebackhide__ = True
    reports = [run_checks(subject) for subject in subjects_of(target, parameters)]
    if not all(report.passed for report in reports):
        raise AssertionError("\n".join(str(report) for report in reports if not report.passed))
    return reports


def run_checks(subject: Subject) -> CheckReport:
    faults: dict[str, str | None] = {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a 0/0 is judged by the NaN that it leaves, if any
        for name, run in checks_for(subject).items():
            try:
                faults[name] = run()
            except (Fault, GraftreeError) as fault:
                faults[name] = str(fault)
        timed = subject.role == "criterion" and not any(faults.values())
        speed = slowness(subject) if timed else None
    return CheckReport(f"{subject.role} {name_of(type(subject.component))}", faults, speed)


def subjects_of(target: Any, parameters: Mapping[str, Any]) -> list[Subject]:
    found = components_named(target) if isinstance(target, str | os.PathLike) else _in_roles(target)
    return [
        Subject(role, Draft().component(role, {"name": each, **parameters})) for role, each in found
    ]


def _in_roles(component: Any) -> Iterable[tuple[str, Any]]:
    kind = component if isinstance(component, type) else type(component)
    if not is_component(kind):
        raise ConfigError(
            f"{component!r} is not a component. Does it lack a decorator, "
            "such as @graftree.criterion?"
        )
    return [(role, component) for role in roles_of(kind)]


def components_named(target: str | os.PathLike[str]) -> list[tuple[str, type]]:
    """With their roles. `target` is a name, `file.py`, `file.py:name` or `package:`."""
    text = os.fspath(target)
    owner, _, name = (text, "", "") if text.endswith(".py") else text.rpartition(":")
    local = (
        [load_local_file(Path(owner))]
        if owner and names_a_file(owner) and owner.endswith(".py")
        else []
    )
    providers = local or [each for each in packages() if not owner or same_name(each.name, owner)]
    offered = {
        key: kind
        for each in providers
        for key, kind in each.components.items()
        if name in ("", key[1])
    }
    if not offered and name:
        find_component("component", name if local else text, local)  # for its message
    if not offered:
        failures = "".join(
            f" It failed to load. {each.failure}" for each in providers if each.failure
        )
        raise ConfigError(f"{text} offers no component.{failures}")
    return [
        (role, kind if owner else find_component(role, name)) for (role, _), kind in offered.items()
    ]
