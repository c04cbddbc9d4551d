"""The GPUs that the installed build of torch has code for."""

import os
import re


def usable() -> list[int]:
    """By torch's numbers. `is_available` is true even of a GPU that can run no operation."""
    import torch

    if not torch.cuda.is_available():
        return []
    built = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))

    def runs_on(capability: tuple[int, int]) -> bool:
        # Machine code (sm) serves one generation. PTX (compute) serves the later ones too.
        return not built or any(  # A build for AMD's GPUs names neither.
            (int(major), int(minor)) <= capability
            and (kind == "compute" or int(major) == capability[0])
            for kind, major, minor in built
        )

    numbers = range(torch.cuda.device_count())
    return [number for number in numbers if runs_on(torch.cuda.get_device_capability(number))]


def environment_with_only(number: int) -> dict[str, str]:
    """For a child process, whose first and only GPU is to be this one of ours."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    name = visible.split(",")[number].strip() if visible else str(number)
    return {**os.environ, "CUDA_VISIBLE_DEVICES": name}
