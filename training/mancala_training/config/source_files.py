"""A digest of a user's module and of every module of theirs that it imports, however deeply.

All of each file counts, since any statement may change what a definition does. Only comments,
layout and an `if __name__ == "__main__":` block, which an import never runs, are left out.
"""

import ast
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from importlib.machinery import PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path

from mancala_agents.storage.digests import of_files, of_parts

_MAIN_GUARD = "__name__ == '__main__'"
OUR_PACKAGES = ("mancala_env", "mancala_agents", "mancala_training")


def of_module(name: str) -> str:
    """The module's own package counts even if it is installed, as libraries are."""
    return _Reader(package=name.partition(".")[0]).digest(name)


def of_import(name: str) -> str:
    """The same, but a library is known only by its name."""
    return _Reader().digest(name)


def is_users(name: str) -> bool:
    """Whether the module is neither a library's nor ours."""
    of_no_files = _Reader().digest()
    return of_import(name) != of_no_files


def of_script(file: Path) -> str:
    """Of a file that is run by its path, and may import the files beside it."""
    reader = _Reader(folder=file.resolve().parent)
    reader.read_file("", file)
    return reader.digest()


class _Reader:
    def __init__(self, package: str = "", folder: Path | None = None) -> None:
        self._package = package
        self._folder = folder
        self._sources: dict[str, str] = {}  # By module.

    def digest(self, *modules: str) -> str:
        for module in modules:
            self._read_with_its_packages(module)
        return of_parts(sorted(self._sources.items()))

    def read_file(self, module: str, file: Path) -> None:
        try:
            tree = ast.parse(file.read_bytes())
        except (OSError, SyntaxError, ValueError):  # Such as a compiled extension.
            self._sources[module] = of_files([file])
            return
        for statement in tree.body:
            if isinstance(statement, ast.If) and ast.unparse(statement.test) == _MAIN_GUARD:
                statement.body = [ast.Pass()]
        self._sources[module] = ast.unparse(tree)
        package = module if file.stem == "__init__" else module.rpartition(".")[0]
        for imported in _imports(tree, package):
            self._read_with_its_packages(imported)

    def _read_with_its_packages(self, module: str) -> None:
        """For `a.b.c`, read `a`, `a.b` and `a.b.c`. They are found without being imported."""
        top, *inner = module.split(".")
        if top in OUR_PACKAGES or top == "__main__":
            return
        spec = PathFinder.find_spec(top, [str(self._folder)]) if self._folder else None
        with suppress(ImportError, ValueError):
            spec = spec or find_spec(top)
        name = top
        while spec:
            if spec.has_location and spec.origin and name not in self._sources:
                if top != self._package and _is_installed(Path(spec.origin)):
                    return
                self.read_file(name, Path(spec.origin))
            if not (inner and spec.submodule_search_locations):
                return
            part = inner.pop(0)
            name = f"{name}.{part}"
            spec = PathFinder.find_spec(part, list(spec.submodule_search_locations))


def _imports(tree: ast.Module, package: str) -> Iterator[str]:
    """Also those inside functions. In `from a import b`, `b` may be a module too."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):
                module = resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{module}.{each.name}" for each in node.names)


def _is_installed(file: Path) -> bool:
    in_packages = {"site-packages", "dist-packages"} & set(file.parts)
    return bool(in_packages) or file.is_relative_to(sysconfig.get_path("stdlib"))
