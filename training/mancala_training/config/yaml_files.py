"""Finding, reading and writing YAML configs, with errors that name the cause."""

import io
import reprlib
from collections.abc import Iterable, Mapping
from copy import deepcopy
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from mancala_agents.storage.files import write_text
from mancala_env.errors import InputError, suggestion
from mancala_env.game.rules import rule_pairs
from mancala_env.text_files import read_text
from mancala_training.config.schema import Config

_MOST_BYTES = 100_000
_PACKAGE = Path(__file__).parent.parent
# A wheel has the configs inside the package. A clone has them at its root.
_SHIPPED = (
    _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parents[1] / "configs"
)


def find(name: str | Path) -> Path:
    path = Path(name).expanduser()
    if path.is_file():
        return path
    shipped = {file.stem: file for file in sorted(_SHIPPED.glob("*.yaml"))}
    stem = path.as_posix().removeprefix("configs/").removesuffix(".yaml")
    if stem in shipped:
        return shipped[stem]
    raise InputError(f"no config file or shipped config {str(name)!r}. {suggestion(stem, shipped)}")


def load_config(name: str | Path, overrides: Mapping[str, Any] | None = None) -> Config:
    """Read a path or a shipped config's name. Overrides have dotted keys, like `ppo.epochs`."""
    path = find(name)
    settings = _parse(read_text(path, _MOST_BYTES), str(path))
    if not isinstance(settings, dict | None):
        raise InputError(f"{path} must hold lines like 'minutes: 5', not {reprlib.repr(settings)}")
    settings = settings or {}
    for key, value in (overrides or {}).items():
        _override(settings, key, deepcopy(value))
    try:
        return Config.model_validate(settings)
    except ValidationError as error:
        raise InputError(f"{path}: " + "\n  ".join(map(_explain, error.errors()))) from None


def save_config(config: Config, path: Path, comment: str) -> None:
    yaml, text = YAML(typ="rt"), io.StringIO()
    yaml.dump(config.resolved(), text)
    write_text(path, f"# {ascii(comment)[1:-1]}\n{text.getvalue()}")


def parse_assignments(
    assignments: Iterable[str], flag: str, *, lists: bool = False
) -> dict[str, Any]:
    """Read `KEY=VALUE` arguments, or `KEY=A,B` with `lists`. Values are YAML."""
    settings: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not (key and equals and text):
            raise InputError(f"{flag} takes KEY={'A,B' if lists else 'VALUE'}, not {assignment!r}")
        if key in settings:
            raise InputError(f"{flag} gives {key!r} twice")
        settings[key] = _parse(f"[{text}]" if lists else text, f"{flag} {assignment}")
    return settings


def overrides_from(
    settings: list[str] | None, rules: str | None, seed: int | None
) -> dict[str, Any]:
    """What `--rules`, `--seed` and `--set` change, with the last word for `--set`."""
    flags = {key: value for key, value in (("rules", rules), ("seed", seed)) if value is not None}
    return flags | parse_assignments(settings or [], "--set")


def _parse(text: str, source: str) -> Any:
    try:
        return YAML(typ="safe", pure=True).load(text)
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cause = str(error.problem).partition(" with value")[0]
        if "'\\t'" in cause:
            cause = "found a tab; YAML indents with spaces"
        elif (
            error.context_mark and error.context_mark.line + 1 != line and "duplicate" not in cause
        ):
            cause += f" ({error.context} from line {error.context_mark.line + 1})"
        raise InputError(f"{source}, line {line}: {cause}") from None
    except (YAMLError, RecursionError, ValueError, TypeError) as error:
        raise InputError(f"{source} is not valid YAML: {error}") from None


def _override(settings: dict[str, Any], key: str, value: Any) -> None:
    *sections, last = key.split(".")
    for section in sections:
        inner = settings.get(section) or {}
        if section == "rules" and isinstance(inner, str):
            inner = rule_pairs(inner)
        if not isinstance(inner, dict):
            raise InputError(f"cannot set {key!r}: {section!r} has no keys under it")
        settings[section] = inner
        settings = inner
    settings[last] = value


def all_keys() -> list[str]:
    """Every key, dotted."""
    keys = []
    for name, value in Config():
        keys += [name, *(f"{name}.{inner}" for inner in getattr(value, "__dict__", ()))]
    return keys


def _explain(error: ErrorDetails) -> str:
    key = ".".join(map(str, error["loc"]))
    if error["type"] == "extra_forbidden":
        keys = all_keys()
        misplaced = [known for known in keys if known.rpartition(".")[2] == error["loc"][-1]]
        nearest = misplaced or get_close_matches(key, keys, n=1, cutoff=0.5)
        hint = f"Did you mean {' or '.join(map(repr, nearest))}?" if nearest else ""
        return f"unknown key {key!r}. {hint or 'docs/training.md lists the keys.'}"
    if error["type"] == "value_error":
        return f"{key}: {error['ctx']['error']}".removeprefix(": ")
    expected = "should hold indented keys" if error["type"] == "model_type" else error["msg"]
    return f"{key}: {expected.removeprefix('Input ')} (got {reprlib.repr(error['input'])})"
