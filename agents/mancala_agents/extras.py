"""A clear message where an optional part is not installed."""

from importlib.util import find_spec

from mancala_env.errors import InputError

_MODULES = {
    "train": ("torch", "stable_baselines3", "sb3_contrib", "tensorboard"),
    "web": ("starlette", "uvicorn"),
    "cluster": ("distributed",),
    "onnx": ("onnx", "onnxruntime", "ndonnx"),
}


def require(extra: str) -> None:
    missing = [module for module in _MODULES[extra] if find_spec(module) is None]
    if missing:
        raise InputError(
            f"this needs the extra {extra!r} ({', '.join(missing)} not installed): "
            f'in a clone of the project, run pip install ".[{extra}]"'
        )
