"""The pytest plugin, and what a promoted test calls. The npm package does the work of both."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import pytest

PROTOCOL = "1"
"""Raise it, here and in pytest-host.ts, when a message between Python and Node changes."""
UPDATE_LOG = "REWIND_UPDATE_LOG"


def host_command(*tests: Path) -> list[str]:
    packages = [Path(__file__).resolve().parents[2]]
    packages += [folder / "node_modules/rewind-otel" for test in tests for folder in test.parents]
    if program := shutil.which("rewind-otel"):
        packages.append(Path(program).resolve().parent.parent)
    host = next(filter(Path.is_file, (package / "dist/pytest-host.js" for package in packages)), None)
    node = shutil.which("node") or ""
    if not (node and host):
        needs = "the npm package. Run: npm install --save-dev rewind-otel" if node else "Node, 20.19 or later, on PATH."
        pytest.fail(f"This test of rewind-otel needs {needs}", pytrace=False)
    return [node, str(host), PROTOCOL]


def assert_promoted(test_file: str, test: dict[str, Any]) -> None:
    """What a test written by `rewind-otel promote` calls, with its own `__file__`."""
    file = Path(test_file).resolve()
    request = json.dumps({"file": str(file), "test": test, "python": sys.executable})
    done = subprocess.run([*host_command(file), "promoted"], input=request, stdout=subprocess.PIPE, encoding="utf-8")
    if done.returncode:
        pytest.fail(done.stdout or f"rewind-otel ended with code {done.returncode}.", pytrace=False)


def pytest_configure(config: pytest.Config) -> None:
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
