import json
from pathlib import Path

import pytest

from agent.workspace.log import open_log


def test_a_full_log_is_rotated_once_however_many_processes_share_it(tmp_path):
    logs = [open_log(tmp_path) for _ in range(4)]  # as the app, the API and two workers have
    for log in logs:
        log.info("early")
    with (tmp_path / "abacist.log").open("a") as file:
        file.write(" " * 5_000_000)

    for log in logs:
        log.info("late")
    for log in logs:
        log.handlers[0].close()

    assert {
        file.name: [json.loads(line)["event"] for line in file.read_text().strip().splitlines()]
        for file in tmp_path.glob("abacist.log*")
    } == {"abacist.log": ["late"] * 4, "abacist.log.1": ["early"] * 4}


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_log_on_a_full_disk_is_silent(tmp_path, capsys):
    (tmp_path / "abacist.log").symlink_to("/dev/full")
    log = open_log(tmp_path)

    log.info("step")
    log.handlers[0].close()

    assert capsys.readouterr().err == ""
