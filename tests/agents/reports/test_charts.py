import re
from xml.etree import ElementTree

import numpy as np
import pytest

from mancala_agents.reports import charts
from mancala_agents.reports.charts import Level, Line

SVG = "{http://www.w3.org/2000/svg}"


def line(values, band=None):
    return Line("run", "#000001", np.arange(len(values), dtype=float), np.array(values), band)


@pytest.mark.parametrize(
    "values", [(5.1, 2.1, 1.9, 1.0), (6, 4, 2.5, 1), (2, 2, 2, 2), (90, 3, 0.1, 0)]
)
def test_a_baselines_name_is_at_its_own_line_or_in_the_key(values):
    levels = [Level(f"n{at}", f"#00001{at}", value) for at, value in enumerate(values)]
    svg = ElementTree.fromstring(
        charts.curves("regret", [line([7, 6, 4, 1])], levels, "steps", legend=False)
    )
    key = [
        text
        for group in svg.iter(SVG + "g")
        if group.get("id") == "legend_1"
        for text in group.iter(SVG + "text")
    ]
    heights, dashes = {}, []
    for path in svg.iter(SVG + "path"):
        if path.get("clip-path") and (found := re.search(r"#00001(\d)", path.get("style"))):
            heights[int(found[1])] = float(path.get("d").split()[2])
            dashes.append(re.search("dasharray: [^;]*", path.get("style"))[0])
    assert len(set(dashes)) == len(dashes) == sum(value < 10 for value in values)
    for at, value in enumerate(values):
        (text,) = (
            each for each in svg.iter(SVG + "text") if each.text.startswith(f"n{at}: {value:.2f}")
        )
        assert ("off the chart" in text.text) == (at not in heights)
        if text not in key:
            near = [other for other, y in heights.items() if abs(y - float(text.get("y"))) < 6]
            assert near == [at]


def test_neither_the_start_nor_a_wide_band_flattens_a_curve():
    values = [8.0, 0.9, 0.7, 0.6, 0.5]
    wide = line(values, (np.zeros(5), np.full(5, 30.0)))
    bottom, top = charts.view("regret", [wide], [Level("greedy", "grey", 5)])
    assert bottom <= 0 and 0.9 < top < 1.5
    assert "the start, at 8.00, is off the chart" in charts.curves(
        "regret", [wide], [], "steps", legend=False
    )
    assert charts.view("regret", [wide._replace(marked=0)], [])[1] > 8


def test_a_flat_curve_is_shown_with_what_it_has_yet_to_reach():
    bottom, top = charts.view("outcome_kept", [line([0.42, 0.43, 0.42])], [Level("x", "grey", 0.9)])
    assert bottom < 0.42 and top > 0.9


def test_a_run_that_passes_every_baseline_at_once_is_shown_beside_the_best():
    levels = [Level("greedy", "grey", 5.2), Level("depth 8", "grey", 1.22)]
    _, top = charts.view("regret", [line([3.5, 0.63, 0.57, 0.54, 0.51])], levels)
    assert 1.22 < top < 2
