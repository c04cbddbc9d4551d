"""Finding, reading and writing YAML configs, with errors that name the cause."""

import io
import reprlib
import warnings
from collections import defaultdict
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from mancala_agents.network.checkpoint import Checkpoint
from mancala_agents.storage.files import write_text
from mancala_env.errors import InputError, suggestion
from mancala_env.game.rules import rule_pairs
from mancala_env.text_files import read_text
from mancala_training.config import start
from mancala_training.config.plain_data import dotted, plain, require_few_repeats
from mancala_training.config.schema import Config
from mancala_training.config_files.algorithms import FullConfig
from mancala_training.config_files.mistakes import explain
from mancala_training.config_files.unused_keys import idle_keys

ConfigLike = str | PathLike[str] | Mapping[str, Any]
_MOST_BYTES = 100_000
_PACKAGE = Path(__file__).parent.parent
# A wheel has the configs inside the package. A clone has them at its root.
_SHIPPED = (
    _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parents[1] / "configs"
)


def find(name: str | PathLike[str]) -> Path:
    path = Path(name).expanduser()
    if path.is_file():
        return path
    shipped = {file.stem: file for file in sorted(_SHIPPED.glob("*.yaml"))}
    stem = path.as_posix().removeprefix("configs/").removesuffix(".yaml")
    if stem in shipped:
        return shipped[stem]
    raise InputError(f"no config file or shipped config {str(name)!r}. {suggestion(stem, shipped)}")


def load_config(
    source: ConfigLike,
    overrides: Mapping[str, Any] | None = None,
    stored_pretrained: Checkpoint | None = None,
) -> Config:
    """The config of a new run. Overrides have dotted keys, like `ppo.epochs`.

    The network takes the shape of `start_from`, and its rules unless others are stated. A setting
    that does nothing gets a warning. `stored_pretrained` takes the place of today's `pretrained`.
    """
    settings, name = _settings(source)
    changes = _changes(overrides)
    stated_rules = (source if isinstance(source, Mapping) else settings).get("rules")
    if stated_rules is None:
        rules_of_start = start.rules_of((settings | changes).get("start_from"))
        if rules_of_start:
            # A dotted key, like `rules.stones`, changes one rule and leaves the others.
            settings["rules"] = rule_pairs(str(rules_of_start)) | (settings.get("rules") or {})
    config = start.adopted(_validated(settings, name, changes), stored_pretrained)

    keys_by_reason = defaultdict(list)
    for key, reason in idle_keys(config, _chosen_keys(config, source, overrides)).items():
        keys_by_reason[reason].append(key)
    for reason, keys in keys_by_reason.items():
        warnings.warn(f"{', '.join(keys)} will do nothing: {reason}", stacklevel=3)
    return config


def _chosen_keys(
    config: Config, source: ConfigLike, overrides: Mapping[str, Any] | None
) -> list[str]:
    """The dotted keys that the user set in order to change something."""
    chosen = dotted(_changes(overrides))
    if isinstance(source, Mapping) or find(source).parent != _SHIPPED:
        # A file may well list defaults that do not apply. A run's own config.yaml does.
        defaults = dotted(FullConfig().model_dump(exclude={"rules"}))
        written, _ = _settings(source)
        changed = {key: each for key, each in dotted(written).items() if each != defaults.get(key)}
        chosen = changed | chosen
    if config.start_from and not config.network.factory:
        shape_of_start = {f"network.{key}": each for key, each in config.network}
        return [key for key, each in chosen.items() if each != shape_of_start.get(key)]
    return list(chosen)


def read_config(source: ConfigLike, overrides: Mapping[str, Any] | None = None) -> Config:
    """The config just as it is written, without opening any file that it names."""
    settings, name = _settings(source)
    return _validated(settings, name, _changes(overrides))


def _changes(overrides: Mapping[str, Any] | None) -> dict[str, Any]:
    changes = plain(overrides or {})
    if not isinstance(changes, dict):
        given = reprlib.repr(overrides)
        raise InputError(f"overrides must be a mapping like {{'minutes': 1}}, not {given}")
    return changes


def _validated(settings: dict[str, Any], name: str, changes: Mapping[str, Any]) -> Config:
    for key, value in changes.items():
        _override(settings, str(key), value)
    try:
        return FullConfig.model_validate(settings)
    except ValidationError as error:
        lines = (f"{_origin(each, name, changes)}: {explain(each)}" for each in error.errors())
        raise InputError("\n  ".join(dict.fromkeys(lines))) from None


def _settings(source: ConfigLike) -> tuple[dict[str, Any], str]:
    """What the source holds, and what to call it in an error."""
    if isinstance(source, Mapping):
        nested: dict[str, Any] = {}
        for key, value in plain(source).items():
            _override(nested, str(key), value)
        return nested, "the config"
    if not isinstance(source, str | PathLike):
        raise InputError(f"a config is a name, a path or a mapping, not {reprlib.repr(source)}")
    path = find(source)
    settings = _parse(read_text(path, _MOST_BYTES), str(path))
    if not isinstance(settings, dict | None):
        raise InputError(f"{path} must hold lines like 'minutes: 5', not {reprlib.repr(settings)}")
    return settings or {}, str(path)


def _origin(error: ErrorDetails, name: str, overrides: Mapping[str, Any]) -> str:
    """Where the wrong key was given: in the config of this name, or in the overrides."""
    key = "".join(f"{part}." for part in error["loc"])
    if not key:  # Several keys are wrong together.
        return f"{name} with its overrides (--set)" if overrides else name
    overridden = any(key.startswith(f"{each}.") or f"{each}.".startswith(key) for each in overrides)
    return "in the overrides (--set)" if overridden else name


def save_config(config: Config, path: Path, comment: str) -> None:
    text = io.StringIO()
    YAML(typ="rt").dump(config.resolved(), text)
    on_one_line = ascii(comment)[1:-1]  # With escapes, and without the quotes.
    write_text(path, f"# {on_one_line}\n{text.getvalue()}")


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
        settings[key] = _parse(f"[{text}]" if lists else text, f"{flag} {assignment:.60}")
    return settings


def overrides_from(
    settings: list[str] | None, rules: str | None, seed: int | None
) -> dict[str, Any]:
    """What `--rules`, `--seed` and `--set` change, with the last word for `--set`."""
    flags = {key: value for key, value in (("rules", rules), ("seed", seed)) if value is not None}
    return flags | parse_assignments(settings or [], "--set")


def _parse(text: str, source: str) -> Any:
    try:
        require_few_repeats(YAML(typ="safe", pure=True).compose(text), source)
        return YAML(typ="safe", pure=True).load(text)
    except InputError:
        raise
    except MarkedYAMLError as error:
        raise InputError(f"{source}, {_line_and_cause(error, text)}") from None
    except (YAMLError, RecursionError, ValueError, TypeError) as error:
        raise InputError(f"{source} is not valid YAML: {error}") from None


def _line_and_cause(error: MarkedYAMLError, text: str) -> str:
    line = error.problem_mark.line + 1 if error.problem_mark else 1
    cause = str(error.problem).partition(" with value")[0]
    if "'\\t'" in cause:
        return f"line {line}: found a tab; YAML indents with spaces"
    began_on = error.context_mark.line + 1 if error.context_mark else line
    if began_on != line and "duplicate" not in cause:
        cause += f" ({error.context} from line {began_on})"
    before, no_break_space, _ = text.partition("\N{NO-BREAK SPACE}")
    if no_break_space:  # Text that is copied from a web page may have these.
        its_line = before.count("\n") + 1
        cause += f". Line {its_line} has a no-break space, which YAML does not take for a space"
    return f"line {line}: {cause}"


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
