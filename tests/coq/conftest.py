import shutil

import pytest


@pytest.fixture(autouse=True)
def cache(request, monkeypatch):
    """The library is compiled once, beside pytest's own cache and not into the user's."""
    if shutil.which("coqc") is None:
        pytest.skip("needs Coq")
    folder = request.config.rootpath / ".pytest_cache" / "coq"
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder))
    return folder
