"""Replaces functions, also those of modules that are yet to be imported."""

from __future__ import annotations

import functools
import sys
import types
from collections.abc import Callable
from typing import Any

from .link import warn

Hook = Callable[[Any], object]
hooks: dict[str, list[Hook]] = {}
replaced: dict[int, tuple[object, object]] = {}


class Builtin(staticmethod):  # type: ignore[type-arg]
    """Like the function that it replaces, it becomes no method in a class, and can be pickled and copied."""

    address = ""

    def __reduce__(self) -> Any:
        import pkgutil

        return pkgutil.resolve_name, (self.address,)


def replace(owner: Any, name: str, wrap: Callable[[Any], Callable[..., Any]]) -> None:
    """Does nothing where this version of Python, or of the package, lacks the function."""
    original = getattr(owner, name, None)
    if original is None:
        return
    wrapper: Any = functools.wraps(original)(wrap(original))
    if isinstance(original, types.BuiltinFunctionType) and isinstance(owner, types.ModuleType):
        wrapper = Builtin(wrapper)
        wrapper.address = f"{owner.__name__}:{name}"
        replaced[id(original)] = (original, wrapper)
    setattr(owner, name, wrapper)


def rebind() -> None:
    """Reaches the modules that took a function before it was replaced, as by `from time import time`."""
    modules = [(name, it) for name, it in list(sys.modules.items()) if type(it) is types.ModuleType]
    # Python 3.10's pathlib keeps the functions in a class.
    accessor = getattr(sys.modules.get("pathlib"), "_NormalAccessor", None)
    owners = [it for name, it in modules if name not in sys.builtin_module_names and not name.startswith(__package__)]
    for owner in filter(None, [*owners, accessor]):
        for name, value in list(vars(owner).items()):
            if id(value) in replaced:
                setattr(owner, name, replaced[id(value)][1])


def when_imported(name: str, hook: Hook) -> None:
    """Importing the module ourselves would cost time, and hide a file of the user's that has the same name."""
    if name in sys.modules:
        return run_hook(hook, sys.modules[name])
    if not hooks:
        sys.meta_path.insert(0, Finder())
    hooks.setdefault(name, []).append(hook)


def run_hook(hook: Hook, module: types.ModuleType) -> None:
    try:
        hook(module)
    except Exception as error:
        warn(f"this version of {module.__name__} cannot be hooked, so its calls are not steps ({error!r}).")


class Finder:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in hooks:
            return None
        finders = [it for it in sys.meta_path[sys.meta_path.index(self) + 1 :] if hasattr(it, "find_spec")]
        spec: Any = next(filter(None, (finder.find_spec(name, path, target) for finder in finders)), None)
        if spec and spec.loader:
            spec.loader = Loader(spec.loader)
        return spec


class Loader:
    def __init__(self, loader: Any) -> None:
        self.loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self.loader, name)

    def exec_module(self, module: Any) -> None:
        name = module.__spec__.name
        module.__loader__ = module.__spec__.loader = self.loader
        self.loader.exec_module(module)
        for hook in hooks[name]:
            run_hook(hook, module)
