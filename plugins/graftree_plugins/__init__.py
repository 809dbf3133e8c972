"""The methods that ship with graftree. They register just as a third party's would."""

import importlib
import pkgutil
from pathlib import Path

import graftree

graftree_hook_version = 1


@graftree.hookimpl
def graftree_components() -> list[type]:
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    return graftree.components_in(
        *(importlib.import_module(f"{__name__}.{name}") for name in names)
    )


@graftree.hookimpl
def graftree_presets() -> Path:
    here = Path(__file__).parent
    # A wheel carries a copy of configs/. An editable install reads the checkout's own.
    return here / "configs" if (here / "configs").is_dir() else here.parents[1] / "configs"
