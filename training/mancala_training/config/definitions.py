"""A digest of a function or a class that a script or a notebook defines.

A notebook has no file, and a script's file also holds the call that starts the run, which may well
change. So the digest is of the definition as it is now: its code, and the value of every name that
the code reads. What it takes from the user's modules brings in those files.
"""

import dis
import re
import sys
from collections.abc import Iterator, Mapping
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from mancala_agents.storage.digests import of_parts
from mancala_training.config import source_files

_PLAIN = (bool, int, float, complex, str, bytes, type(None))
_WRAPPED = ("py_func", "__wrapped__", "fget", "func")  # By Numba, decorators and properties.

# Containers that began empty, by id. They are logs and caches, whose filling up is no edit.
_empty_when_first_seen: dict[int, object] = {}


def digest(*definitions: object) -> str:
    return of_parts(_Describer().describe(definitions))


def is_importable(module: object) -> bool:
    """Whether the module of this name is one that another process could import."""
    found = sys.modules.get(str(module))
    return module != "__main__" and getattr(found, "__spec__", None) is not None


def without_addresses(text: str) -> str:
    return re.sub(r" at 0x[0-9a-fA-F]+", "", text)


class _Describer:
    """Gives nested lists of text, which are equal for equal definitions in any process."""

    def __init__(self) -> None:
        # By id: the order in which an object was met, and the object, so that no other gets its id.
        self._seen: dict[int, tuple[int, object]] = {}

    def describe(self, value: Any) -> object:
        if type(value) in _PLAIN:
            return repr(value)
        if isinstance(value, tuple):
            return [type(value).__name__, *map(self.describe, value)]
        if isinstance(value, list | dict | set) and not value:
            _empty_when_first_seen[id(value)] = value
        if id(value) in _empty_when_first_seen:
            return "empty"
        if id(value) in self._seen:
            return f"as number {self._seen[id(value)][0]}"
        self._seen[id(value)] = len(self._seen), value

        match value:
            case list():
                return [self.describe(each) for each in value]
            case set() | frozenset():
                return [self.describe(each) for each in sorted(value, key=repr)]
            case dict():
                return [self.describe(pair) for pair in value.items()]
            case ModuleType():
                return self._module(value)
            case type():
                return self._class(value)
            case FunctionType():
                return self._function(value)
            case MethodType():
                return self.describe((value.__func__, value.__self__))
            case partial():
                return self.describe((value.func, value.args, *value.keywords.items()))
        return self._instance(value)

    def _module(self, module: ModuleType) -> object:
        if is_importable(module.__name__):
            return _by_name(module.__name__, "")
        return self._members(vars(module))

    def _class(self, kind: type) -> object:
        if is_importable(kind.__module__) and "<locals>" not in kind.__qualname__:
            return _by_name(kind.__module__, kind.__name__)
        return [self.describe(kind.__bases__), self._members(vars(kind))]

    def _function(self, function: FunctionType) -> object:
        cells = [each.cell_contents for each in function.__closure__ or () if _is_filled(each)]
        captured = self.describe((*cells, function.__defaults__, function.__kwdefaults__))
        scope = function.__globals__
        module = scope.get("__name__", "")
        if is_importable(module) and vars(sys.modules[module]) is scope:
            is_closure = "<locals>" in function.__code__.co_qualname  # As a decorator makes.
            return [_by_name(module, function.__name__), captured if is_closure else None]

        codes = list(nested_code(function.__code__))
        steps = [step for code in codes for step in dis.get_instructions(code)]
        assigned = {step.argval for step in steps if step.opname == "STORE_GLOBAL"}
        read = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
        imported = [step.argval for step in steps if step.opname == "IMPORT_NAME"]
        return [
            [self._code(code) for code in codes],
            captured,
            self._members({name: scope[name] for name in (read - assigned) & scope.keys()}),
            [source_files.of_import(name) for name in imported],
        ]

    def _code(self, code: CodeType) -> object:
        """Comments, line numbers and file names play no part."""
        constants = tuple(each for each in code.co_consts if not isinstance(each, CodeType))
        return [code.co_code.hex(), code.co_names, code.co_varnames, self.describe(constants)]

    def _instance(self, value: Any) -> object:
        for name in _WRAPPED:
            inner = getattr(value, name, None)
            if callable(inner):
                return self.describe(inner)
        if callable(getattr(value, "tolist", None)):  # An array or a tensor.
            return of_parts(value.tolist())
        kind = self.describe(type(value))
        if hasattr(value, "__dict__") and not _is_a_librarys(type(value)):
            return [kind, self._members(vars(value))]
        return [kind, without_addresses(repr(value))]

    def _members(self, members: Mapping[str, Any]) -> object:
        """Python's own notes, such as `__doc__` and `__firstlineno__`, are left out."""
        return [
            (name, self.describe(members[name]))
            for name in sorted(members)
            if not name.startswith("__") or isinstance(members[name], FunctionType)
        ]


def _by_name(module: str, name: str) -> object:
    if module.partition(".")[0] in source_files.OUR_PACKAGES:  # A later release may move it.
        return name
    return [module, name, source_files.of_import(module)]


def _is_a_librarys(kind: type) -> bool:
    return is_importable(kind.__module__) and not source_files.is_users(kind.__module__)


def _is_filled(cell: Any) -> bool:
    try:
        cell.cell_contents  # noqa: B018
    except ValueError:
        return False
    return True


def nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)
