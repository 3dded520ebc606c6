"""A pytest plugin for the suites that need more than Python and bubblewrap, and run only with `--all`."""

import os
from collections import Counter

import pytest

SUITES = {
    "docker": "a Docker engine",
    "browser": "Chromium",
    "team": "PostgreSQL and Redis",
}
# A test that uses one of these fixtures needs no marker of its own.
_SUITE_OF_FIXTURE = {"browser": "browser", "new_database": "team"}
_LEFT_OUT = "left out: "


def need(present, what):
    """Skips the test if a tool is missing, and under CI fails it."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help=f"also run the suites {', '.join(SUITES)}")


def pytest_configure(config):
    for name, needs in SUITES.items():
        config.addinivalue_line("markers", f"{name}: needs {needs}; runs with --all or -m {name}")


@pytest.hookimpl(tryfirst=True)  # before xdist reads the groups
def pytest_collection_modifyitems(config, items):
    asked_for = config.getoption("all") or config.getoption("markexpr")
    for item in items:
        for fixture in _SUITE_OF_FIXTURE.keys() & item.fixturenames:
            item.add_marker(_SUITE_OF_FIXTURE[fixture])
        suite = next((name for name in SUITES if item.get_closest_marker(name)), None)
        if suite and not asked_for:
            item.add_marker(pytest.mark.skip(_LEFT_OUT + suite), append=False)
        # One worker takes a whole suite or file, so that what its tests share is started once.
        if not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(suite or item.path.stem))


def pytest_terminal_summary(terminalreporter):
    skipped = terminalreporter.stats.get("skipped", [])
    reasons = Counter(report.longrepr[2].removeprefix("Skipped: ") for report in skipped)
    left_out = [
        f"{count} {name} ({needs})"
        for name, needs in SUITES.items()
        if (count := reasons.pop(_LEFT_OUT + name, 0))
    ]
    if left_out:
        terminalreporter.line(f"Tests left out, which --all adds: {', '.join(left_out)}.")
    if reasons:
        terminalreporter.line(f"Skipped: {'; '.join(f'{count} ({why})' for why, count in reasons.items())}.")
