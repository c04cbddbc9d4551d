"""The `mancala` command. Each command imports what it needs when it runs, so `--help` is quick."""

import sys
import warnings

import typer

from mancala_cli import evaluate, play, positions, replay, solve, sweep, tournament, train

app = typer.Typer(
    help="Train, evaluate, solve and play Mancala (Kalah).",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    train.train,
    evaluate.evaluate,
    tournament.tournament,
    solve.solve,
    positions.positions,
    play.play,
    replay.replay,
    sweep.sweep,
):
    app.command()(command)


def main(arguments: list[str] | None = None) -> None:
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: _complain("warning", message)
        try:
            app(arguments, prog_name="mancala")
        except (ValueError, OSError) as error:
            from mancala_env.errors import InputError

            if not isinstance(error, InputError | OSError):
                raise
            _complain("error", error)
            sys.exit(2)


def _complain(kind: str, message: object) -> None:
    from mancala_agents.printing import printable

    lines = (printable(line) for line in f"{kind}: {message}".split("\n"))
    print("\n".join(lines), file=sys.stderr)
