"""The `mancala` command. Each command imports what it needs when it runs, so `--help` is quick."""

import io
import sys
import traceback
import warnings

import typer

from mancala_training.cli import (
    compare,
    compiling,
    dataset,
    engine,
    evaluate,
    exploit,
    export,
    fair_starts,
    options,
    play,
    positions,
    replay,
    report,
    solve,
    sweep,
    tournament,
    train,
)

__all__ = ["main"]

_OURS_OR_PYTHONS = {"mancala_env", "mancala_agents", "mancala_training", *sys.stdlib_module_names}

app = typer.Typer(
    help="Train, evaluate, solve and play Mancala: Kalah, Oware, Toguz Kumalak and more.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    train.train,
    evaluate.evaluate,
    compare.compare,
    tournament.tournament,
    exploit.exploit,
    solve.solve,
    positions.positions,
    fair_starts.fair_starts,
    play.play,
    replay.replay,
    sweep.sweep,
    report.report,
    dataset.dataset,
    export.export,
):
    app.command()(compiling.announced(options.with_home_expanded(command)))
app.command()(options.with_home_expanded(engine.engine))  # Its handshake cannot wait for Numba.


def main(arguments: list[str] | None = None) -> None:
    """Run the `mancala` command with these arguments, or with those of the process.

    It always ends in `SystemExit`. The status is 0 for success, and 2 for bad input.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # On Windows, a pipe or a file is not UTF-8.
            stream.reconfigure(errors="backslashreplace")
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: _tell("warning", message)
        try:
            app(arguments, prog_name="mancala")
        except (ValueError, OSError) as error:
            from mancala_env.errors import InputError

            if not isinstance(error, InputError | OSError):
                raise
            if fault := _fault_in_users_code(error):
                _complain("".join(traceback.format_exception(fault)).rstrip())
            _tell("error", error)
            sys.exit(2)


def _fault_in_users_code(error: BaseException) -> BaseException | None:
    """What an agent or a network raised, unless it is one of ours refusing its input."""
    from mancala_env.errors import AgentError, InputError

    if not (isinstance(error, AgentError) and error.__cause__):
        return None
    while isinstance(error, AgentError) and error.__cause__:
        error = error.__cause__
    if not error.__traceback__:  # It comes from the agent's own process.
        return error
    modules = (
        frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(error.__traceback__)
    )
    ours = all(module.partition(".")[0] in _OURS_OR_PYTHONS for module in modules)
    return None if ours and isinstance(error, InputError) else error


def _tell(kind: str, message: object) -> None:
    from mancala_env.errors import shortened

    _complain(f"{kind}: {shortened(str(message))}")


def _complain(message: str) -> None:
    from mancala_agents.terminal.printing import printable

    print("\n".join(map(printable, message.split("\n"))), file=sys.stderr)
