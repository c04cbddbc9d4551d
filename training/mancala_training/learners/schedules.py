"""How a learning rate falls."""


def decayed(learning_rate: float, half_life: int, steps: int) -> float:
    """A schedule that ignores the budget, so that a longer run continues a shorter one exactly."""
    return learning_rate / (1 + steps / half_life)


def run_down(learning_rate: float, decay_steps: int, steps: int) -> float:
    """A straight line down to a hundredth, for a run whose length is known."""
    return learning_rate * max(1 - steps / decay_steps, 0.01)
