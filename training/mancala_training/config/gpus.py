"""The GPUs that the installed build of torch has code for."""

import os
import re


def usable() -> list[int]:
    """Their numbers in torch. `is_available` is true even of a GPU that can run no operation."""
    import torch

    if not torch.cuda.is_available():
        return []
    targets = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))

    def has_code_for(capability: tuple[int, int]) -> bool:
        if not targets:  # A build for AMD's GPUs names none.
            return True
        # Machine code (sm) serves one generation. PTX (compute) serves the later ones too.
        return any(
            (int(major), int(minor)) <= capability
            and (kind == "compute" or int(major) == capability[0])
            for kind, major, minor in targets
        )

    numbers = range(torch.cuda.device_count())
    return [number for number in numbers if has_code_for(torch.cuda.get_device_capability(number))]


def environment_with_only(number: int) -> dict[str, str]:
    """For a child process, whose first and only GPU is to be this one of ours."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    name = visible.split(",")[number].strip() if visible else str(number)
    return {**os.environ, "CUDA_VISIBLE_DEVICES": name}
