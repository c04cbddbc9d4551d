"""It forgets that a pit can be empty, and so forfeits games."""


class Careless:
    def choose(self, turn):
        return len(turn.moves) % turn.state.rules.pits
