import csv
import json
import multiprocessing
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

import symta
from symta.pipeline.jobs import folder_names
from symta.pipeline.workers import outcomes_of
from tests.pipeline.commands import PARITY, invoke, parity_files, start


def test_a_batch_carries_on_past_a_bad_file(tmp_path):
    good, bad, out = parity_files(tmp_path, 2), tmp_path / "=cut.timbuk", tmp_path / "out"
    bad.write_text(PARITY + "plus(\n")
    sources = [good[0], bad, tmp_path / "absent", good[1], "regex:(ab)*"]
    result = invoke("certify", *sources, "-o", out, "--jobs", 2, "--no-pdf", "--json")
    rows = json.loads(result.stdout)["results"]
    assert result.exit_code == 2
    assert [row["verdict"] for row in rows] == ["proved", "error", "error", "proved", "proved"]
    assert "line 11" in rows[1]["message"]
    assert all(symta.check(out / rows[k]["folder"] / "certificate.json") for k in (0, 3, 4))
    table = csv.DictReader((out / "summary.csv").read_text().splitlines())
    assert [row["verdict"] for row in table] == [row["verdict"] for row in rows]
    assert (out / "summary.tex").exists()


def test_a_batch_redoes_only_what_changed(tmp_path):
    paths, out = parity_files(tmp_path, 4), tmp_path / "out"

    def resumed(**options):
        return [row["resumed"] for row in symta.certify_many(paths, out, pdf=False, **options)]

    assert resumed() == [False] * 4
    paths[1].write_text(PARITY.replace("Final States odd", "Final States even"))
    os.truncate(out / "parity2" / "certificate.json", 100)
    assert resumed() == [True, False, False, True]
    assert resumed(scaling="exclusive") == [False] * 4
    paths[0].write_text("nonsense")
    resumed(scaling="exclusive")
    assert not (out / "parity0" / "certificate.json").exists()


def test_a_batch_resumes_after_ctrl_c(tmp_path):
    paths, out = parity_files(tmp_path, 30), tmp_path / "out"
    process = start("certify", *paths, "-o", out, "--no-pdf", "-j", 2, start_new_session=True)
    process.stderr.readline()
    os.killpg(process.pid, signal.SIGINT)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 130
    rows = symta.certify_many(paths, out, pdf=False)
    assert {row["verdict"] for row in rows} == {"proved"}
    assert 0 < sum(row["resumed"] for row in rows) < 30


def test_a_killed_worker_costs_no_result(tmp_path):
    killed = []

    def kill_once(row):
        if not killed:
            killed.append(multiprocessing.active_children()[0])
            killed[0].kill()

    paths = parity_files(tmp_path, 8)
    rows = symta.certify_many(paths, tmp_path / "out", jobs=2, pdf=False, progress=kill_once)
    assert killed[0].exitcode == -signal.SIGKILL
    assert [row["verdict"] for row in rows] == ["proved"] * 8


def test_a_batch_ends_though_its_caller_ignores_sigterm(tmp_path):
    """Cluster launchers install such handlers, and forked workers inherit them."""
    program = (
        "import signal, sys, symta; signal.signal(signal.SIGTERM, lambda *_: None); "
        "symta.certify_many(sys.argv[2:], sys.argv[1], jobs=2, pdf=False)"
    )
    arguments = [tmp_path / "out", *parity_files(tmp_path, 2)]
    subprocess.run([sys.executable, "-c", program, *arguments], check=True, timeout=120)
    assert (tmp_path / "out" / "summary.csv").exists()


def test_threads_give_the_same_certificates(tmp_path):
    sources = {name: symta.example(name) for name in ("boolean", "tomita3", "signs", "tomita5")}
    symta.certify_many(sources, tmp_path / "one", pdf=False)
    with ThreadPoolExecutor(4) as executor:
        symta.certify_many(sources, tmp_path / "many", pdf=False, executor=executor)
    for name in sources:
        one, many = (tmp_path / kind / name / "certificate.json" for kind in ("one", "many"))
        assert one.read_bytes() == many.read_bytes()


def test_a_dask_cluster_serves_as_the_executor(tmp_path):
    distributed = pytest.importorskip("distributed")
    sources = [*parity_files(tmp_path, 2), symta.example("tomita2")]
    cluster = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.Client(n_workers=1, **cluster) as client:
        rows = symta.certify_many(sources, tmp_path, pdf=False, executor=client.get_executor())
    assert all(symta.check(tmp_path / row["folder"] / "certificate.json") for row in rows)
    assert len(rows) == 3


def test_folder_names_are_distinct_and_stay_inside():
    names = ["a/x.dot", "b/x.dot", "X.att", "..", "regex:../..", "summary.csv.dot", "y" * 500]
    folders = folder_names(names)
    assert len({folder.casefold() for folder in folders} - {"summary.csv"}) == len(names)
    assert not any(
        "/" in folder or folder.startswith(".") or len(folder) > 80 for folder in folders
    )
    assert folder_names(names[::-1]) == folders[::-1]


@pytest.mark.parametrize("fatal", [True, False])
def test_a_job_that_cannot_travel_or_kills_its_workers_fails_alone(fatal):
    jobs = [partial(tuple, [{"verdict": "proved"}, {}]) for _ in range(3)]
    jobs.insert(1, partial(os._exit, 1) if fatal else lambda: None)
    verdicts = {job: summary["verdict"] for job, (summary, _) in outcomes_of(iter(jobs), 2, None)}
    assert [verdicts[job] for job in jobs] == ["proved", "error", "proved", "proved"]
