"""How a broken part of the contract is reported."""

from collections.abc import Iterator
from contextlib import contextmanager

from mancala_env.errors import InputError
from mancala_env.game.rules import Rules


class ContractError(InputError):
    """A game breaks the `part` of the contract."""

    def __init__(self, part: str, rules: Rules, cause: str) -> None:
        super().__init__(f"{part}: {cause} (under the rules {rules})")
        self.part = part


@contextmanager
def checking(part: str, rules: Rules, what: str) -> Iterator[None]:
    """Blame this part for whatever the game's code raises."""
    try:
        yield
    except ContractError:
        raise
    except Exception as error:
        raise ContractError(
            part, rules, f"{what} raised {type(error).__name__}: {error}"
        ) from error
