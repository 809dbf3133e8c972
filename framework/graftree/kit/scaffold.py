"""Writing a new plugin package from the template."""

import importlib.util
import keyword
import re
import string
from pathlib import Path

from graftree.errors import GraftreeError
from graftree.files import write_atomically
from graftree.hooks.registry import SHIPPED, packages
from graftree.hooks.specs import HOOK_VERSION

TEMPLATE = Path(__file__).parent / "template"
FILES = {
    "pyproject.toml.txt": "pyproject.toml",
    "README.md.txt": "README.md",
    "plugin.py.txt": "src/$module/__init__.py",
    "preset.yaml.txt": "src/$module/presets/$module.yaml",
    "experiment.yaml.txt": "src/$module/presets/experiments/${module}_vs_c45.yaml",
    "test.py.txt": "tests/test_$module.py",
}
_USED_IN_THE_TEMPLATE = ("graftree", "np", "path", "pytest", "tests", "src")


def new_plugin(folder: Path) -> list[Path]:
    """The package takes the folder's name. Returns the files written."""
    name = folder.resolve().name
    module = name.lower().replace("-", "_")
    if not re.fullmatch(r"[A-Za-z]([A-Za-z0-9_-]*[A-Za-z0-9])?", name) or keyword.iskeyword(module):
        raise GraftreeError(
            f"{name!r} cannot name a package. Use letters, digits, - and _, as in my-criterion."
        )
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise GraftreeError(f"{folder} already exists. Choose a new name, or an empty folder.")
    shipped = next((each for each in packages() if each.name == SHIPPED), None)
    taken = (
        {*shipped.preset_files(), *(known for _, known in shipped.components)} if shipped else set()
    )
    found = importlib.util.find_spec(module)
    if module in (*taken, *_USED_IN_THE_TEMPLATE) or (found and found.origin):
        raise GraftreeError(
            f"The name {module!r} is taken, by graftree or an installed module. Choose another."
        )
    values, written = {"name": name, "module": module, "hook_version": HOOK_VERSION}, []
    for source, target in FILES.items():
        path = folder / string.Template(target).substitute(values)
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(
            path, string.Template((TEMPLATE / source).read_text("utf-8")).substitute(values)
        )
        written.append(path)
    return written
