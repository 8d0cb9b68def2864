"""The main job, from an installed copy that cannot see the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PACKAGED = ("pyproject.toml", "README.md", "LICENSE", ".gitignore")


def run(*command, **keywords):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **keywords)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_certifies_an_example(origin, tmp_path):
    pytest.importorskip("pip")
    pytest.importorskip("hatchling")
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT / "symta", source / "symta")
    for name in PACKAGED:
        shutil.copy(ROOT / name, source)
    pip, offline = (
        (sys.executable, "-m", "pip"),
        ("--no-deps", "--no-build-isolation", "--no-index"),
    )
    if origin == "wheel":
        run(*pip, "wheel", *offline, "--wheel-dir", tmp_path, source)
        (package,) = tmp_path.glob("symta-*.whl")
    else:
        identity = ("-c", "user.name=test", "-c", "user.email=test@example.org")
        for step in ("init",), ("add", "."), ("commit", "-m", "Add the package"):
            run("git", *identity, *step, cwd=source)
        package = f"git+{source.as_uri()}"
    run(*pip, "install", *offline, "--target", site, package)

    assert (site / "symta" / "coq" / "theories" / "_CoqProject").read_text().endswith(".v\n")
    there = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    assert str(site) in run(sys.executable, "-c", "import symta; print(symta.__file__)", **there)
    run(sys.executable, site / "bin" / "symta", "certify", "example:signs", "--no-pdf", **there)
    assert run(sys.executable, "-m", "symta", "check", "out/certificate.json", **there).startswith(
        "proved"
    )
    assert r"\end{document}" in (tmp_path / "out" / "report.tex").read_text("utf-8")


def test_the_source_distribution_holds_the_coq_library():
    builder = pytest.importorskip("hatchling.builders.sdist").SdistBuilder(str(ROOT))
    shipped = {Path(file.path) for file in builder.recurse_included_files()}
    assert ROOT / "symta" / "coq" / "theories" / "Statement.v" in shipped
