from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mancala_training.cli import options


def export(
    agent: Annotated[str, Argument(help="A checkpoint, a run folder or pretrained.")],
    out: Annotated[Path, Option(metavar="FILE.onnx", help="The file to write.")],
    rules: options.RulesText = None,
    json: options.Json = False,
) -> None:
    """Write an agent's network as an ONNX model that takes raw boards."""
    from mancala_agents.tasks.export import export
    from mancala_agents.terminal.printing import say
    from mancala_training.cli import output

    path, written_for = export(agent, out, rules)
    if json:
        output.print_json({"file": str(path), "rules": str(written_for)})
    else:
        say(f"Wrote {path}, for the rules {written_for}.")
