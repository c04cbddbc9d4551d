import inspect
import re
import shlex
from importlib import import_module

import pytest
import typer

from mancala_training.cli import app
from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# The public names of each module: those in its `__all__`, unless they are given here.
PUBLIC = {
    "mancala_env": None,
    "mancala_env.functional": None,
    "mancala_env.kit": None,
    "mancala_env.text": None,
    "mancala_env.adapters": ["RLlibMasks", "TianshouMasks"],
    "mancala_agents": None,
    "mancala_training": None,
    "mancala_training.vec_env": ["MancalaVecEnv"],
    "mancala_training.cli": None,
}
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def text_of(page):
    return page.read_text(encoding="utf-8")


def examples(page):
    return re.findall(r"```python\n(.*?)```", text_of(page), re.DOTALL)


def anchors(page):
    prose = re.sub(r"```.*?```", "", text_of(page), flags=re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", each).lower().replace(" ", "-") for each in headings}


def public_names(module):
    loaded = import_module(module)
    return {name: getattr(loaded, name) for name in PUBLIC[module] or loaded.__all__}


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_run_and_print_what_their_comments_say(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for code in examples(page):
        exec(code, {})
        printed = capsys.readouterr().out.splitlines()
        for promised in re.findall(r"^print\(.*\)  # (.*)", code, re.MULTILINE):
            assert promised in printed


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


@each_page
def test_the_commands_and_their_flags_exist(page):
    commands = typer.main.get_command(app).commands
    for name, rest in re.findall(
        r"^(?:\$ )?mancala ([a-z-]+)(.*?)\\?$", text_of(page), re.MULTILINE
    ):
        known = {flag for each in commands[name].params for flag in each.opts + each.secondary_opts}
        words = shlex.split(rest, comments=True)
        assert {word.partition("=")[0] for word in words if word.startswith("--")} <= known


@pytest.mark.parametrize("module", PUBLIC)
def test_the_reference_lists_every_public_name_with_true_arguments(module):
    section = text_of(ROOT / "docs/reference.md").split(f"## `{module}`\n")[1].split("\n## ")[0]
    listed = dict(re.findall(r"^\| `(\w+)\(?(.*?)\)?` \|", section, re.MULTILINE))
    public = public_names(module)
    assert set(listed) == set(public)
    for name, arguments in listed.items():
        for argument in re.findall(r"\w+", arguments):
            assert argument in inspect.signature(public[name]).parameters


@pytest.mark.parametrize("module", PUBLIC)
def test_help_explains_every_public_name_and_method(module):
    missing = []
    for name, value in public_names(module).items():
        if not value.__doc__ or value.__doc__.startswith(f"{name}("):  # What dataclasses make up.
            missing.append(name)
        for part, member in vars(value).items() if inspect.isclass(value) else ():
            is_method = inspect.isfunction(member) or isinstance(member, classmethod | property)
            if is_method and part[0] != "_" and not inspect.getdoc(getattr(value, part)):
                missing.append(f"{name}.{part}")
    assert missing == []
