"""A sweep's results, read back from its runs' folders, and its two CSV files."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from mancala_agents.evaluation.grading import ESTIMATED_REGRET
from mancala_agents.evaluation.stats.intervals import Estimate
from mancala_agents.evaluation.stats.paired import Samples
from mancala_agents.evaluation.stats.sample_log import SampleLog
from mancala_agents.network import checkpoint
from mancala_agents.reports.comparison import Combination, Trial
from mancala_agents.reports.history import EXACT, TrainingHistory
from mancala_agents.reports.tables import EXPLOITABILITY, GRADES, SCORE, position_set
from mancala_agents.storage.tables import inert, write_csv
from mancala_agents.tasks.metric_rows import MoveCounts
from mancala_env.errors import InputError
from mancala_training.config import digests
from mancala_training.config.plain_data import dotted
from mancala_training.config.schema import Config
from mancala_training.run import folder as run_folder
from mancala_training.run.migration import best_of_first_release
from mancala_training.sweeps import ledger
from mancala_training.sweeps.ledger import Budget


def summarise(out: Path, known: Mapping[str, dict[str, str]]) -> list[Combination]:
    """Every finished run in the folder, whichever command trained it."""
    combinations = []
    for name, settings in known.items():
        runs = ledger.runs_in(out / name)
        trials = (_trial(out, seed, folder) for seed, folder in runs.items())
        combinations.append(Combination(settings, [trial for trial in trials if trial]))
    return combinations


def _trial(out: Path, seed: int, folder: Path) -> Trial | None:
    result = ledger.read_result(folder)
    config = ledger.saved_config(folder)
    if result is None or config is None:
        return None
    name = folder.relative_to(out).as_posix()
    # The first release noted neither the budgets nor the best checkpoint's step.
    noted = result.get("sweep", {})
    budget = noted.get("budget", Budget.of(config)._asdict())
    trained = noted.get("trained", Budget.of(config)._asdict())
    logged = run_folder.read_metrics(folder)
    rows = [row for row in logged if row["steps"] <= noted.get("steps", math.inf)]
    best = result.get("origin") or best_of_first_release(rows)
    header = None
    with suppress(InputError):  # A result outlives its checkpoint.
        header = checkpoint.header(folder)
    history = TrainingHistory(
        config=config.resolved() | trained,
        rules=config.rules,
        steps=int(best["steps"]),
        rows=rows,
        header=header,
        samples=SampleLog.read(folder),
        goal=config.settings.GOAL,
    )

    # The comparison adds the cautions itself. On a cluster, the agent had a scratch folder's name.
    cautions = history.cautions(result["agent"])
    notes = [
        each.replace(result["agent"], name) for each in result["notes"] if each not in cautions
    ]
    if noted.get("stopped"):
        notes.append(f"{name} was stopped by the callback, at step {history.final_steps:,}.")
    if trained != budget:
        notes.append(f"{name} was extended by hand, so it has had more training than the others.")
    elif len(rows) < len(logged):
        notes.append(
            f"{name} has been trained further since it was measured. Its figures here are from its "
            f"first {history.final_steps:,} steps."
        )
    notes += _unchecked_code(folder, config)

    estimates = _estimates(result)
    if EXPLOITABILITY in history.measured:
        estimates[EXPLOITABILITY] = Estimate(history.measured[EXPLOITABILITY], None, None)
    return Trial(
        seed=seed,
        folder=name,
        figures={key: each.value for key, each in estimates.items()},
        graded_on=_graded_on(result["grade"]),
        history=history,
        notes=notes,
        keys=dotted(history.config),
        estimates=estimates,
        parameters=ledger.parameters_in(folder, config),
        samples=_samples(result),
    )


def _unchecked_code(folder: Path, config: Config) -> list[str]:
    stored = ledger.digests_in(folder)
    return [
        f"Some runs are from an earlier release, which could miss an edit to {target} or to what "
        "it uses. They compare with the others only if there has been none."
        for target in digests.users_code(config)
        if f"{digests.CODE} {target}" not in stored
    ]


def _estimates(result: Mapping[str, Any]) -> dict[str, Estimate]:
    grade = result["grade"]
    figures = {name: grade["overall"][name] for name in GRADES} if grade else {}
    if estimated := result.get("estimated_grade"):  # Earlier releases had none.
        figures[ESTIMATED_REGRET] = estimated["overall"]["regret"]
    figures |= {SCORE + match["opponent"]: match["score"] for match in result["matches"]}
    return {
        name: Estimate(each["value"], each["low"], each["high"]) for name, each in figures.items()
    }


def _samples(result: Mapping[str, Any]) -> dict[str, Samples]:
    kept = {SCORE + match["opponent"]: match["opening_scores"] for match in result["matches"]}
    if result["grade"]:
        kept["regret"] = result["grade"]["regrets"]
    if estimated := result.get("estimated_grade"):
        kept[ESTIMATED_REGRET] = estimated["regrets"]
    return {name: Samples(**each) for name, each in kept.items() if each}


def _graded_on(grade: Mapping[str, Any] | None) -> str | None:
    if grade is None:
        return None
    reach = grade.get("max_stones"), grade.get("total_stones", 0)
    return position_set(grade["source"], grade["overall"]["positions"], *reach)


def write_tables(out: Path, combinations: Sequence[Combination]) -> None:
    means, runs = [], []
    for each in combinations:
        settings: dict[str, object] = {key: inert(value) for key, value in each.settings.items()}
        means.append(settings | _row_of_means(each))
        runs += [settings | _row_of_run(trial) for trial in each.trials]
    write_csv(out / ledger.RESULTS_TABLE, means)
    write_csv(out / ledger.RUNS_TABLE, runs)


def _row_of_means(combination: Combination) -> dict[str, object]:
    row: dict[str, object] = {"seeds": combination.seeds}
    for name, mean in combination.figures.items():
        row |= {name: mean.value, f"{name}_low": mean.low, f"{name}_high": mean.high}
    return row


def _row_of_run(trial: Trial) -> dict[str, object]:
    history = trial.history
    row: dict[str, object] = {
        "seed": trial.seed,
        "folder": inert(trial.folder),
        "steps_taken": history.final_steps,
        "best_step": history.steps,
        "minutes_taken": history.minutes,
        "parameters": trial.parameters,
        **trial.figures,
    }
    last = history.rows[-1] if history.rows else {}
    row |= {name: int(last[name]) for name in MoveCounts._fields if name in last}
    if EXACT in history.measured:
        row[EXACT] = int(history.measured[EXACT])
    return row
