"""The sets of solved positions that agents are graded on: making them, and choosing one."""
