"""The manual's examples run, and its links lead somewhere."""

import inspect
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import symta
from symta import limits
from symta.cli import COMMANDS, main
from symta.prover.options import Options

ROOT = Path(__file__).resolve().parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("proofs/*.md")])
EXTRAS = {"torch": "torch", "onnx": "onnxruntime", "networkx": "networkx", "smiles": "rdkit"}
EXTRAS |= {"aalpy": "aalpy", "automata.fa": "automata", "nltk": "nltk", "dask": "distributed"}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_examples_run(page, tmp_path, monkeypatch):
    code = "\n".join(blocks(page, "python"))
    for word, module in EXTRAS.items():
        if word in code:
            pytest.importorskip(module)
    monkeypatch.chdir(tmp_path)
    exec(compile(code, str(page), "exec"), {"__name__": "example"})


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_the_tutorial_prints_what_it_shows(tmp_path):
    """In a `console` block, each line under a command begins a line of its output."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    page = ROOT / "docs" / "tutorial.md"
    (tmp_path / "lists.timbuk").write_text(blocks(page, "text")[0])
    for step in re.split(r"^\$ ", "".join(blocks(page, "console")), flags=re.M)[1:]:
        command, *shown = step.splitlines()
        done = subprocess.run(
            ["bash", "-c", command],
            cwd=tmp_path,
            env=os.environ | {"PATH": path},
            capture_output=True,
            text=True,
        )
        assert done.returncode in (0, 1), done.stderr
        printed = iter(done.stdout.splitlines())
        for line in shown:
            assert any(actual.startswith(line.partition("…")[0]) for actual in printed), done.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
    for file, heading in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M) if heading else [""]
        assert heading in (re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles)


def test_every_public_name_exists_and_is_documented():
    pytest.importorskip("torch")
    page = (ROOT / "docs" / "api.md").read_text("utf-8")
    assert [name for name in symta.__all__ if not re.search(rf"`{name}[`(]", page)] == []
    assert [name for name in symta.__all__ if getattr(symta, name).__name__ != name] == []
    assert [name for name in symta.__all__ if not getattr(symta, name).__doc__] == []
    assert set(symta.__all__).isdisjoint(path.stem for path in (ROOT / "symta").iterdir())


def test_every_option_is_documented():
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    options = [p.opts[-1] for name in COMMANDS for p in main.get_command(None, name).params]
    assert [option for option in options if option.startswith("--") and option not in manual] == []


def test_every_limit_is_documented():
    page = (ROOT / "docs" / "limits.md").read_text("utf-8")
    assert [name for name in vars(limits) if name.isupper() and f"`{name}`" not in page] == []


def test_certify_names_every_option():
    keywords = {p.name: p for p in inspect.signature(symta.certify).parameters.values()}
    del keywords["automaton"], keywords["progress"]
    assert all(p.kind is p.KEYWORD_ONLY and p.annotation is not p.empty for p in keywords.values())
    assert Options.of(**{name: p.default for name, p in keywords.items()}) == Options()
    assert set(vars(Options())) - set(keywords) == {"dtype_given"}
