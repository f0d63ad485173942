"""Puts off the `__init__` of packages that only gather names, until one of those names is asked for.

Two thirds of `import openai` builds the types of requests and replies, and we send and read plain JSON.
`importlib.util.LazyLoader` is no help, as importing a submodule already wakes its package.
"""

from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any


class DeferringFinder:
    """For `sys.meta_path`. It takes the package `root` and the packages within it."""

    def __init__(self, root: str) -> None:
        self._prefix = f"{root}."

    def find_spec(self, name: str, path: Sequence[str] | None, _: object = None, /) -> ModuleSpec | None:
        if not f"{name}.".startswith(self._prefix):
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and isinstance(spec.loader, SourceFileLoader) and spec.submodule_search_locations:
            spec.loader = _DeferringLoader(name, spec.loader.path)
        return spec


class _DeferringLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        def load_for(name: str) -> Any:
            del vars(module)["__getattr__"]
            SourceFileLoader.exec_module(self, module)
            return getattr(module, name)

        vars(module)["__getattr__"] = load_for
