import base64
import re
import shutil
from html.parser import HTMLParser
from xml.etree import ElementTree

from support import FIXTURES

NASTY = "<img src=x onerror=alert(1)>[bold]$x^$\x1b[31m:smile:"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.text, self.links = "", []
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        assert tag != "script"
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data

    def chart_text(self):
        charts = (link.partition(",")[2] for link in self.links if "svg" in link[:20])
        return " ".join(
            " ".join(ElementTree.fromstring(base64.b64decode(each)).itertext()) for each in charts
        )


def test_an_evaluation_report_holds_the_figures(mancala, tmp_path):
    result = mancala.json("evaluate", "greedy", "--games", 20, "--report", "report.html")
    page = Page(tmp_path / "report.html")
    assert f"{result['grade']['overall']['regret']['value']:.2f}" in page.text
    assert all(blunder["position"] in page.text for blunder in result["grade"]["blunders"])
    assert sum("webp" in link[:20] for link in page.links) == len(result["grade"]["blunders"])
    assert re.search(r"opening\s+middle\s+endgame", page.chart_text())


def test_names_stay_text_on_the_page_and_in_the_terminal(mancala, tmp_path):
    shutil.copytree(FIXTURES / "run-v1-ppo", tmp_path / NASTY)
    shown = NASTY.replace("\x1b", "\\x1b")
    text = mancala("tournament", NASTY, "greedy", "--games", 4, "--report", "report.html")
    assert shown in text
    assert "\x1b" not in text
    page = Page(tmp_path / "report.html")
    assert all(link.startswith("data:") for link in page.links)
    assert NASTY in page.text
    assert "Learning curves" in page.text
    assert shown[-40:] in page.chart_text()
