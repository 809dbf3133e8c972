"""What is installed, in words."""

import collections
import contextlib
import inspect
import json
import textwrap
from pathlib import Path

import attrs

from graftree.config import plain
from graftree.errors import ConfigError, GraftreeError
from graftree.hooks.components import ROLES, name_of
from graftree.hooks.registry import SHIPPED, find_preset, packages
from graftree.kit.conformance import components_named
from graftree.render.escaping import brief
from graftree.yaml_files import read_yaml


def documentation(kind: type) -> str:
    return inspect.cleandoc(kind.__doc__ or "")


def parameters(kind: type) -> list[str]:
    """Each as `name: default`, as YAML would have it."""
    defaults = {field.alias: field.default for field in attrs.fields(kind) if field.init}
    return [
        f"{name}: "
        + ("(required)" if default is attrs.NOTHING else json.dumps(plain(default)).strip('"'))
        for name, default in defaults.items()
    ]


def _description(path: Path) -> str:
    try:
        content = read_yaml(path)
    except GraftreeError as error:
        return f"BROKEN: {error}"
    return str(content.get("description", "")) if isinstance(content, dict) else ""


def overview() -> str:
    groups: dict[str, list[tuple[str, str, str]]] = {
        each: [] for each in (*ROLES, "preset", "experiment")
    }
    for provider in packages():
        for (role, name), kind in sorted(provider.components.items()):
            groups[role].append((name, provider.name, documentation(kind).partition("\n")[0]))
        for group, folder in (("preset", ""), ("experiment", "experiments")):
            files = provider.preset_files(folder).items()
            groups[group] += [(name, provider.name, _description(path)) for name, path in files]
    lines = []
    for group, listed in groups.items():
        uses = collections.Counter(name for name, _, _ in listed)
        rows = [
            (name if uses[name] == 1 or package == SHIPPED else f"{package}:{name}", package, text)
            for name, package, text in listed
        ]
        width = max((len(package) for _, package, _ in rows), default=0)
        lines += [
            group,
            *(
                f"  {name:<23} {package:<{width}}  {brief(text, 72)}".rstrip()
                for name, package, text in rows
            ),
            "",
        ]
    lines += [
        f"The package {each.name} failed to load. {each.failure}"
        for each in packages()
        if each.failure
    ]
    return "\n".join([*lines, "For one's parameters and documentation: graftree plugins NAME"])


def describe(name: str) -> str:
    """Every component, preset and experiment of this name."""
    parts = []
    for what in ("preset", "experiment"):
        with contextlib.suppress(ConfigError):
            text = find_preset(name, experiment=what == "experiment").read_text("utf-8")
            parts.append(f"{what} {name}\n{textwrap.indent(text.strip(), '  ')}")
    with contextlib.suppress(ConfigError) if parts else contextlib.nullcontext():
        for role, kind in components_named(name):
            owners = [each.name for each in packages() if kind in each.components.values()]
            text = f"{documentation(kind)}\n\nParameters: {', '.join(parameters(kind)) or 'none'}"
            title = f"{role} {name_of(kind)}" + "".join(f", from {owner}" for owner in owners)
            parts.append(f"{title}\n{textwrap.indent(text.strip(), '  ')}")
    return "\n\n".join(parts)
