"""Reading the pickles in Stable-Baselines3's files without running code from them.

A pickle never gets hold of a real class or function, which it could call or alter. It gets
stand-ins for the names listed here, and these only record what it asks for. `_build` then builds
that from plain data.
"""

import io
import pickle
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any, ClassVar, Self

import numpy as np


class NeedsTrust(Exception):
    """The pickle asks for something that is not listed. The message names it."""


def loads(data: bytes, trust: bool) -> Any:
    if trust:
        return pickle.loads(data)
    requests = _Unpickler(io.BytesIO(data)).load()
    return _build(requests)


def _names(table: dict[str, str]) -> set[tuple[str, str]]:
    return {(module, name) for module, names in table.items() for name in names.split()}


_OPTIMIZERS = "ASGD Adadelta Adagrad Adam AdamW Adamax LBFGS NAdam RAdam RMSprop Rprop SGD"
# What a policy is built from. A pickle may name these, but not call them.
_CLASSES = _names(
    {
        "stable_baselines3.common.policies": (
            "ActorCriticPolicy ActorCriticCnnPolicy MultiInputActorCriticPolicy"
        ),
        "stable_baselines3.dqn.policies": "DQNPolicy CnnPolicy MultiInputPolicy",
        "sb3_contrib.common.maskable.policies": (
            "MaskableActorCriticPolicy MaskableActorCriticCnnPolicy "
            "MaskableMultiInputActorCriticPolicy"
        ),
        "sb3_contrib.common.recurrent.policies": (
            "RecurrentActorCriticPolicy RecurrentActorCriticCnnPolicy "
            "RecurrentMultiInputActorCriticPolicy"
        ),
        "sb3_contrib.qrdqn.policies": "QRDQNPolicy CnnPolicy MultiInputPolicy",
        "sb3_contrib.ars.policies": "ARSPolicy ARSLinearPolicy",
        "stable_baselines3.common.torch_layers": "FlattenExtractor CombinedExtractor NatureCNN",
        "stable_baselines3.common.sb2_compat.rmsprop_tf_like": "RMSpropTFLike",
        "torch.nn.modules.activation": (
            "CELU ELU GELU Hardshrink Hardsigmoid Hardswish Hardtanh LeakyReLU LogSigmoid "
            "LogSoftmax Mish PReLU RReLU ReLU ReLU6 SELU SiLU Sigmoid Softmax Softmin Softplus "
            "Softshrink Softsign Tanh Tanhshrink Threshold"
        ),
        "torch.nn.modules.linear": "Identity",
        "torch.optim": "Adafactor Muon",
        "torch.optim._adafactor": "Adafactor",
        "torch.optim._muon": "Muon",
        **{f"torch.optim.{name.lower()}": name for name in _OPTIMIZERS.split()},
        "torch.optim.sparse_adam": "SparseAdam",
    }
)
# These are nothing but their attributes.
_RECORDS = _names(
    {
        "gymnasium.spaces.box": "Box",
        "gymnasium.spaces.dict": "Dict",
        "gymnasium.spaces.discrete": "Discrete",
        "gymnasium.spaces.multi_binary": "MultiBinary",
        "gymnasium.spaces.multi_discrete": "MultiDiscrete",
        "mancala_env.encoding": "Actions",
        "mancala_env.envs.actions": "Actions",
        "stable_baselines3.common.running_mean_std": "RunningMeanStd",
        "stable_baselines3.common.vec_env.vec_normalize": "VecNormalize",
    }
)
# Read as None: a space's random generator, and the class that `_reconstruct` is told to make.
_UNUSED = _names(
    {
        "numpy": "ndarray",
        "numpy.random._pcg64": "PCG64",
        "numpy.random._pickle": "__generator_ctor __bit_generator_ctor",
        "numpy.random.bit_generator": "SeedSequence __pyx_unpickle_SeedSequence",
    }
)


class _Request:
    """Each name in a pickle becomes a subclass, and each call of it an instance."""

    name: ClassVar[tuple[str, str]]
    arguments: tuple[Any, ...]
    entries: dict[Any, Any]
    state: Any = None

    def __new__(cls, *arguments: Any) -> Self:
        request = super().__new__(cls)
        request.arguments = arguments
        request.entries = {}
        return request

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __setitem__(self, key: Any, value: Any) -> None:
        self.entries[key] = value


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type[_Request]:
        if not any((module, name) in each for each in (_CLASSES, _RECORDS, _UNUSED, _MAKERS)):
            by_value = module.startswith("cloudpickle")
            raise NeedsTrust("code saved in the file" if by_value else f"{module}.{name}"[:80])
        return type("Request", (_Request,), {"name": (module, name)})


def _build(value: Any) -> Any:
    """The value, with a real object in the place of each `_Request` in it."""
    if isinstance(value, list | tuple):
        return type(value)(map(_build, value))
    if isinstance(value, dict):
        return {key: _build(each) for key, each in value.items()}
    is_name = isinstance(value, type) and issubclass(value, _Request)
    is_call = isinstance(value, _Request)
    if not (is_name or is_call):
        return value
    if value.name in _UNUSED:
        return None
    if is_name and value.name in _CLASSES:
        return _class(*value.name)
    if is_call and value.name in _MAKERS:
        return _MAKERS[value.name](value)
    if is_call and value.name in _RECORDS:
        record = object.__new__(_class(*value.name))
        vars(record).update(_build(value.state))
        return record
    raise NeedsTrust(f"an unusual use of {'.'.join(value.name)}")


def _class(module: str, name: str) -> Any:
    return getattr(import_module(module), name)


def _dtype(request: _Request) -> np.dtype[Any]:
    byte_order, type_code = request.state[1], request.arguments[0]
    dtype: np.dtype[Any] = np.dtype(f"{byte_order}{type_code}")
    if dtype.kind not in "biuf":
        raise NeedsTrust("an array of other things than numbers")
    return dtype


def _array(data: bytes, dtype: Any, shape: Any = (), order: Any = "C", axes: Any = None) -> Any:
    flat = np.frombuffer(data, _build(dtype)).copy()
    return flat.reshape(shape).transpose(axes) if axes else flat.reshape(shape, order=order)


def _array_from_state(request: _Request) -> Any:
    _, shape, dtype, is_fortran, data = request.state
    return _array(data, dtype, shape, "F" if is_fortran else "C")


def _scalar(request: _Request) -> Any:
    dtype, data = request.arguments
    return _array(data, dtype)[()]


def _partial(request: _Request) -> Any:
    listed_class, arguments, keywords, _ = _build(request.state)
    return partial(listed_class, *arguments, **(keywords or {}))


_MAKERS: dict[tuple[str, str], Callable[[_Request], Any]] = {
    ("collections", "OrderedDict"): lambda request: _build(request.entries),
    ("functools", "partial"): _partial,
    ("numpy", "dtype"): _dtype,
}
for _core in ("numpy._core", "numpy.core"):  # As NumPy 2 and NumPy 1 write them.
    _MAKERS |= {
        (f"{_core}.numeric", "_frombuffer"): lambda request: _array(*request.arguments),
        (f"{_core}.multiarray", "_reconstruct"): _array_from_state,
        (f"{_core}.multiarray", "scalar"): _scalar,
    }
