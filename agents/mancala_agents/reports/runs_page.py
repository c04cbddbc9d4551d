"""Any runs together, trained or tracked, on a sweep's page. Each is taken where it ended."""

from collections.abc import Sequence
from pathlib import Path

from mancala_agents.evaluation.stats.intervals import Estimate
from mancala_agents.reports import comparison, endings, layout, progress, reference, sweep_page
from mancala_agents.reports.comparison import Combination, Trial, Verdict
from mancala_agents.reports.curves import CurveSection
from mancala_agents.reports.history import REPORT, way_of_playing
from mancala_agents.reports.tables import TextTable
from mancala_env.errors import InputError

_IF_UNPAIRED = (
    "The runs played other openings, or kept only their means, so this is less precise than a "
    "comparison in pairs."
)


class _OneRun(Combination):
    """With nothing to compare it with, its own intervals say more than none across seeds."""

    @property
    def figures(self) -> dict[str, Estimate]:
        return self.trials[0].estimates


def write_tracked_report(folder: Path) -> None:
    name = Path(folder.parent.name, folder.name).as_posix()  # Alone, `seed-0` would say little.
    write_runs_report(folder / REPORT, [Combination({}, [endings.of_tracked(folder, name)], name)])


def write_runs_report(
    path: Path,
    groups: Sequence[Combination],
    *,
    with_reference: bool = False,
    charts_folder: Path | None = None,
) -> list[str]:
    """Returns the page's notes and its verdict."""
    notes = [note for group in groups for note in _cautions(group)]
    notes += comparison.unequal_play(groups)
    unranked = []
    if with_reference:
        _require_reference_rules(groups)
        unranked = reference.combinations()
        notes.append(reference.NOTE)
    verdict = _verdict(groups, with_reference)
    stands_alone = _is_one_run(groups) and not with_reference
    if stands_alone:
        groups = [_OneRun({}, groups[0].trials, groups[0].name)]
    content = sweep_page.content_for(groups, verdict, notes, charts_folder, unranked)
    headlines, others = _main_curves_apart(content["curves"])
    layout.write(
        path,
        "sweep.html",
        title=groups[0].name if len(groups) == 1 else "Runs compared",
        facts=_facts([*groups, *unranked]),
        runs=_runs(groups),
        by_validation=True,
        stands_alone=stands_alone,
        **content | {"headline_curves": headlines, "curves": others},
    )
    return [*notes, verdict.text] if verdict.text else notes


def _require_reference_rules(groups: Sequence[Combination]) -> None:
    played = [group.trials[0].history.rules for group in groups]
    if played and reference.RULES not in played:
        raise InputError(
            f"the reference curves are for {reference.RULES}, and these runs play {played[0]}"
        )


def _is_one_run(groups: Sequence[Combination]) -> bool:
    return len(groups) == 1 and groups[0].seeds == 1


def _verdict(groups: Sequence[Combination], with_reference: bool) -> Verdict:
    """Of a single run, whether it learned."""
    if _is_one_run(groups):
        run = groups[0].trials[0].history
        return Verdict(None, False, progress.of(run.rows, run.samples, run.goal).text)
    verdict = comparison.verdict(groups, _IF_UNPAIRED)
    if verdict.best and with_reference:
        return verdict._replace(text=f"Apart from the reference, {verdict.text}")
    return verdict


def _cautions(group: Combination) -> list[str]:
    """Groups are meant to differ, so only the seeds of each are checked against each other."""
    found = comparison.cautions([group])
    seeds = [trial.seed for trial in group.trials if not trial.history.is_tracked]
    if len(set(seeds)) < len(seeds):
        found.append("Some of its runs share their training seed, so its intervals are too narrow.")
    return [f"{group.name}: {note}" for note in found]


def _main_curves_apart(
    sections: Sequence[CurveSection],
) -> tuple[list[CurveSection], list[CurveSection]]:
    """Those of each section's first figure, which open the page, and the others."""
    main = []
    others = []
    for section in sections:
        first, rest = section.split([panel.figure for panel in section.panels[:1]])
        main.append(first)
        if rest.panels:
            others.append(rest)
    return main, others


def _facts(groups: Sequence[Combination]) -> dict[str, str]:
    trials = [trial for group in groups for trial in group.trials]
    runs = {group.name: [trial.history for trial in group.trials] for group in groups}
    return {
        "Rules": sweep_page.distinct(trial.history.rules for trial in trials),
        "Measured": f"Each run's last validation. {way_of_playing(runs)}".strip(),
        "Graded on": sweep_page.distinct(trial.graded_on or "not graded" for trial in trials),
    }


def _runs(groups: Sequence[Combination]) -> TextTable:
    head = "setting", "run", "moves", "simulated moves", "minutes", "regret"
    rows = [(group.name, *_cells(trial)) for group in groups for trial in group.trials]
    return TextTable("Each run", head, rows)


def _cells(trial: Trial) -> list[str]:
    last = trial.history.rows[-1]
    formats = {"moves": ",.0f", "simulated_moves": ",.0f", "minutes": ".2f", "regret": ".3f"}
    cells = [
        format(last[column], how) if column in last else "not logged"
        for column, how in formats.items()
    ]
    return [trial.folder, *cells]
