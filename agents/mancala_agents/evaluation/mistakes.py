"""What kind of mistake a move was. Captures are read from the game's trace, so any game will do."""

from mancala_env.game.rules import game_of
from mancala_env.game.state import State, mover_view

ILLEGAL = "illegal move"
OTHER = "other"


def kind_of(state: State, played: int, best: int) -> str:
    """The first way in which a legal move differs from the best one, as far as the next reply."""
    after_played = state.play(played)
    after_best = state.play(best)

    captured = _captured(state, played)
    best_captured = _captured(state, best)
    if captured < best_captured:
        return "capture missed"

    goes_again = _has_the_move(after_played, state.player)
    best_goes_again = _has_the_move(after_best, state.player)
    if best_goes_again and not goes_again:
        return "free turn missed"

    replies = _replies(after_played, state.player)
    replies_to_best = _replies(after_best, state.player)
    threat = _threat(after_played, replies)
    if threat and threat > _threat(after_best, replies_to_best):
        return "capture allowed"

    if captured > best_captured:
        return "wrong capture"
    if goes_again and not best_goes_again:
        return "wrong free turn"

    opponent = 1 - state.player
    if _gives_free_turn(replies, opponent) and not _gives_free_turn(replies_to_best, opponent):
        return "free turn allowed"
    return OTHER


def _captured(state: State, action: int) -> int:
    """The stones that a move captures for its player. Those that it sows do not count."""
    rules = state.rules
    events = game_of(rules).trace(rules, mover_view(state), action)
    own_store = rules.pits
    return sum(each.stones for each in events if each.kind == "capture" and each.store == own_store)


def _has_the_move(state: State, player: int) -> bool:
    return state.player == player and not state.is_over


def _replies(after: State, mover: int) -> dict[int, State]:
    """The position after each of the opponent's actions. It has none if the mover goes again."""
    if after.player == mover:
        return {}
    return {action: after.play(action) for action in after.legal_actions()}


def _threat(state: State, replies: dict[int, State]) -> int:
    """What the reply that scores most captures. Tracing every reply would take far longer."""
    if not replies:
        return 0
    action = max(replies, key=lambda action: replies[action].scores[state.player])
    return _captured(state, action)


def _gives_free_turn(replies: dict[int, State], player: int) -> bool:
    return any(_has_the_move(after, player) for after in replies.values())
