"""The pytest plugin, and what a promoted test calls. The npm package does the work of both."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from . import scope
from .marked import Engine, MarkedRun

PROTOCOL = "1"
"""Raise it, here and in pytest-host.ts, when a message between Python and Node changes."""
UPDATE_LOG = "REWIND_UPDATE_LOG"
RUN = pytest.StashKey[MarkedRun]()
engine: Engine | None = None


def host_command(*tests: Path) -> list[str]:
    packages = [Path(__file__).resolve().parents[2]]
    packages += [folder / "node_modules/rewind-otel" for test in tests for folder in test.parents]
    if program := shutil.which("rewind-otel"):
        packages.append(Path(program).resolve().parent.parent)
    host = next(filter(Path.is_file, (package / "dist/pytest-host.js" for package in packages)), None)
    node = shutil.which("node") or ""
    if not (node and host):
        package = "the npm package. Install it from its git URL or its tarball: npm install --save-dev SOURCE"
        needs = package if node else "Node, 20.19 or later, on PATH."
        pytest.fail(f"This test of rewind-otel needs {needs}", pytrace=False)
    return [node, str(host), PROTOCOL]


def assert_promoted(test_file: str, test: dict[str, Any]) -> None:
    """What a test written by `rewind-otel promote` calls, with its own `__file__`."""
    file = Path(test_file).resolve()
    request = json.dumps({"file": str(file), "test": test, "python": sys.executable})
    done = subprocess.run([*host_command(file), "promoted"], input=request, stdout=subprocess.PIPE, encoding="utf-8")
    if done.returncode:
        pytest.fail(done.stdout or f"rewind-otel ended with code {done.returncode}.", pytrace=False)


def recording_of(item: pytest.Item) -> dict[str, Any]:
    """A test's mark adds to those of its class and its module."""
    options: dict[str, Any] = {}
    for mark in reversed(list(item.iter_markers("rewind"))):
        options.update(mark.kwargs, **({"name": mark.args[0]} if mark.args else {}))
    store = os.path.normpath(item.path.parent / options.pop("store", "recordings"))
    # The node's id depends on where pytest starts, and on the groups of pytest-xdist.
    titles = [node.name for node in item.listchain() if isinstance(node, pytest.Class | pytest.Item)]
    name = "::".join([os.path.relpath(item.path.with_suffix(""), os.path.dirname(store)), *titles])
    if "name" in options:
        name = f"{options.pop('name')}{''.join(item.name.partition('[')[1:])}"
    return {"name": name, "store": store, "options": options}


@pytest.fixture(autouse=True)
def _rewind(request: pytest.FixtureRequest) -> None:
    """It is the first of a test's own fixtures, so its run holds the others, and none of those that tests share."""
    global engine
    item = request.node
    if not item.get_closest_marker("rewind") or scope.process_scope:
        return
    if engine is None or engine.is_lost:
        engine = Engine.open_for([*host_command(item.path), "engine"], request.config)
    run = item.stash[RUN] = MarkedRun(engine, **recording_of(item))
    request.addfinalizer(run.leave)


@pytest.hookimpl(hookwrapper=True)
def pytest_fixture_setup(fixturedef: Any) -> Iterator[None]:
    """A test may ask for a shared fixture as it runs."""
    with pytest.MonkeyPatch.context() as changes:
        if engine and fixturedef.scope != "function":
            changes.setattr(scope, "process_scope", None)
        yield


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item) -> Any:
    run = item.stash.get(RUN, None)
    with scope.inside(None if run else scope.current()):
        report = (yield).get_result()
        if run:
            run.judge(report)
            if report.when == "teardown":
                del item.stash[RUN]


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_logreport() -> Iterator[None]:
    """Reporters write files and call servers."""
    with scope.inside(None if engine else scope.current()):
        yield


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "rewind(name, store, **options): record this test once, and then replay it.")
    # The workers of pytest-xdist inherit the folder.
    if os.environ.get("REWIND_MODE") == "update" and UPDATE_LOG not in os.environ:
        os.environ[UPDATE_LOG] = tempfile.mkdtemp(prefix="rewind-update-")
        config.add_cleanup(lambda: shutil.rmtree(os.environ.pop(UPDATE_LOG)))


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    """Shows our warnings, which pytest would hide for a test that passes, and what an update has changed."""
    reports = [it for group in terminalreporter.stats.values() for it in group if getattr(it, "when", "") == "teardown"]
    for report in reports:
        for line in report.capstderr.splitlines():
            if line.startswith("rewind-otel: "):
                terminalreporter.write_line(f"{report.nodeid}: {line}")
    if UPDATE_LOG in os.environ and os.listdir(os.environ[UPDATE_LOG]):
        command = [*host_command(*{config.rootpath / it.fspath for it in reports}), "summary"]
        terminalreporter.write_line(subprocess.check_output(command, encoding="utf-8"))
