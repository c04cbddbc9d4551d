"""Print pip constraints that hold each direct dependency at the oldest version that we accept."""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text())["project"]
optional = project["optional-dependencies"]
extras = [each for name, each in optional.items() if name not in ("dev", "test")]
for requirement in sum(extras, project["dependencies"]):
    name, floor = requirement.partition(",")[0].split(
        ">="
    )  # Fails for a dependency that has no floor.
    print(f"{name}=={floor}")
