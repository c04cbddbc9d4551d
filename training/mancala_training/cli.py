"""Where the `mancala` command was released. Programs may still import it from here."""

from mancala_cli import main

__all__ = ["main"]
