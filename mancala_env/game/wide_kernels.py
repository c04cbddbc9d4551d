"""Whether a user's kernels work on wide sides."""

from functools import cache

import numba
from numba.core.errors import NumbaError

from mancala_env.compiled.sides import NARROW_PITS, WIDE
from mancala_env.errors import InputError
from mancala_env.game.definition import Game
from mancala_env.game.packed import Packed

_SIDE = numba.from_dtype(WIDE)


def require_wide_kernels(game: Game, rules: Packed) -> None:
    """Compile them now, since later a failure would come from deep inside one of our kernels."""
    fault = _fault(game, numba.typeof(rules))
    if fault:
        raise InputError(
            f"{game.name} cannot have more than {NARROW_PITS} pits, or closed ones: {fault}. For "
            "that, its kernels must make and read sides only through mancala_env.kit"
        )


@cache
def _fault(game: Game, rules_type: object) -> str | None:
    further_arguments = {
        "legal": (),
        "move": (numba.int64,),
        "leftovers": (),
        "outlook": (numba.boolean,),
    }
    results = {}
    for name, further in further_arguments.items():
        kernel = getattr(game, name)
        arguments = rules_type, _SIDE, _SIDE, *further
        try:
            kernel.compile(arguments)
        except NumbaError as error:
            return f"`{name}` does not compile for a wide side.\n{error}\n"
        results[name] = kernel.overloads[arguments].signature.return_type
    if results["legal"] != _SIDE:
        return "`legal` returns a number, and not a side. Begin a new side with `blank(own)`"
    if tuple(getattr(results["move"], "types", ()))[:2] != (_SIDE, _SIDE):
        return "`move` does not return two sides. Begin a new side with `blank(own)`"
    return None
