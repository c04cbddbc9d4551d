"""The two files that Stable-Baselines3 saves: a model's archive, and a `VecNormalize`."""

import base64
import io
import json
import pickle
import textwrap
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from stable_baselines3.common.vec_env import VecNormalize

from mancala_agents.players.sb3_pickles import NeedsTrust, loads
from mancala_env.errors import InputError

_POLICY_SETTINGS = ("policy_class", "policy_kwargs", "observation_space", "action_space")


class Archive:
    """Unpickles a setting only when asked, so those that only training needs are never read."""

    def __init__(self, path: Path, trust: bool) -> None:
        if path.is_dir() and not Path(f"{path}.zip").is_file():
            raise InputError(
                f"{path} is a folder. Name one archive in it; only a tournament takes them all"
            )
        if not path.is_file():
            path = Path(f"{path}.zip")
        if not path.is_file():
            raise InputError(f"there is no file {path.with_suffix('')}, with or without .zip")
        not_an_archive = f"{path} is not a Stable-Baselines3 archive"
        if not zipfile.is_zipfile(path):
            raise InputError(f"{not_an_archive}: it is not a whole zip file")
        self.path = path
        self.name = str(path)
        self.trust = trust
        with self._reading(), zipfile.ZipFile(path) as members:
            is_whole = {"data", "policy.pth"} <= set(members.namelist())
            self._settings = dict(json.loads(members.read("data"))) if is_whole else {}
        if not all(map(self.has, _POLICY_SETTINGS)):
            raise InputError(f"{not_an_archive} that `model.save` wrote")

    def has(self, name: str) -> bool:
        return name in self._settings

    def setting(self, name: str) -> Any:
        """None if there is no such setting."""
        saved = self._settings.get(name)
        if not (isinstance(saved, dict) and ":serialized:" in saved):
            return saved
        with self._reading():
            return loads(base64.b64decode(saved[":serialized:"]), self.trust)

    def policy(self) -> Any:
        """Build the policy alone: an algorithm's `load` would reseed the global generators."""
        build, keywords, *arguments = map(self.setting, _POLICY_SETTINGS)
        weights = self._weights()
        try:
            has_optimiser = not any(each.__name__ == "ARSPolicy" for each in build.__mro__)
            if has_optimiser:
                arguments.append(lambda _: 0.0)  # The learning rate's schedule.
            with torch.random.fork_rng(devices=[]):
                policy = build(*arguments, **keywords)
            policy.load_state_dict(weights)
        except Exception as error:
            raise InputError(
                f"cannot use the policy in {self.path}: {type(error).__name__}: {brief(error)}"
            ) from error
        return policy

    def _weights(self) -> Any:
        with self._reading(), zipfile.ZipFile(self.path) as members:
            file = io.BytesIO(members.read("policy.pth"))
            try:
                return torch.load(file, map_location="cpu", weights_only=not self.trust)
            except pickle.UnpicklingError:
                if self.trust:
                    raise
                raise NeedsTrust("more than tensors in its weights") from None

    def _reading(self) -> Any:
        return _explained(self.path, f"cannot read the archive {self.path}")


def read_statistics(path: Path, trust: bool) -> VecNormalize:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    with _explained(path, f"{path} is not a saved VecNormalize"):
        normaliser = loads(data, trust)
    if not isinstance(normaliser, VecNormalize):
        raise InputError(f"{path} holds a {type(normaliser).__name__}, not a VecNormalize")
    return normaliser


def brief(error: Exception) -> str:
    """An error may quote the file at any length."""
    return textwrap.shorten(str(error)[:1000], 200)


@contextmanager
def _explained(path: Path, failure: str) -> Iterator[None]:
    try:
        yield
    except NeedsTrust as error:
        raise InputError(
            f"{path} needs {error}, and loading that could run any code. If you trust the file, "
            "add trust=true to the agent's options, as in sb3:FILE:trust=true"
        ) from None
    except ImportError as error:
        raise InputError(
            f"{path} needs the module {error.name!r}, which cannot be imported here; "
            "install it, or put its folder on PYTHONPATH"
        ) from None
    except Exception as error:
        raise InputError(f"{failure}: {brief(error)}") from error
