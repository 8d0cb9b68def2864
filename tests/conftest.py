import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of real automata and data, which lies beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("needs the corpus in ../shared")
    return SHARED


class Module(pytest.Module):
    """A file whose imports need PyTorch is skipped where that extra is not installed."""

    def collect(self):
        try:
            return super().collect()
        except self.CollectError as error:
            if getattr(error.__cause__, "name", None) == "torch":
                pytest.skip("needs the torch extra", allow_module_level=True)
            raise


def pytest_pycollect_makemodule(module_path, parent):
    return Module.from_parent(parent, path=module_path)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI everything is installed, so only a missing corpus may skip a test."""
    return _fail_needless_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_needless_skip((yield))


def _fail_needless_skip(report):
    if report.skipped and os.environ.get("CI") and "../shared" not in str(report.longrepr):
        report.outcome, report.longrepr = "failed", f"skipped in CI: {report.longrepr}"
    return report
