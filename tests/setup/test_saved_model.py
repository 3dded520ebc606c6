"""The model chosen in the app, and the variables that a `.env` passes on to libraries."""

import os
import stat
from pathlib import Path

import pytest

from agent import saved_model
from agent.errors import SetupError
from agent.settings import OPENAI_URL, Settings

A, B = "http://127.0.0.1:1/a", "http://127.0.0.1:1/b"
NAMES = ("OPENAI_BASE_URL", "ABACIST_MODEL", "OPENAI_API_KEY")


def loaded():
    return tuple(Settings.load().model_variables(with_key=True).values())


@pytest.mark.parametrize(
    ("saved", "shell", "used"),
    [
        ((A, "m", "kept"), (None, None, None), (A, "m", "kept")),
        ((A, "m", "it's ${HOME} #1"), (None, None, None), (A, "m", "it's ${HOME} #1")),
        ((A, "m", "kept"), ("", "", ""), (A, "m", "kept")),
        ((A, "m", None), (None, None, "shell"), (A, "m", None)),
        ((None, "local", None), (None, None, "shell"), (None, "local", "shell")),
        ((OPENAI_URL, None, None), (None, None, "shell"), (OPENAI_URL, None, "shell")),
        ((A, "m", "kept"), (None, "other", None), (A, "other", "kept")),
        ((A, "m", "kept"), (B, None, None), (B, None, None)),
        ((A, "m", "kept"), (None, "other", "shell"), (None, "other", "shell")),
    ],
)
def test_the_saved_model_serves_unless_the_environment_names_another(monkeypatch, saved, shell, used):
    saved_model.save(dict(zip(NAMES, saved, strict=True)))
    for name, value in zip(NAMES, shell, strict=True):
        if value is not None:
            monkeypatch.setenv(name, value)
    assert loaded() == used


def test_a_folders_file_does_not_get_the_saved_key():
    saved_model.save({"OPENAI_BASE_URL": A, "OPENAI_API_KEY": "kept"})
    Path(".env").write_text(f"OPENAI_BASE_URL={B}")
    assert loaded() == (B, None, None)


def test_the_file_is_its_owners_alone_and_a_new_choice_replaces_it_whole():
    saved_model.save({"OPENAI_BASE_URL": A, "OPENAI_API_KEY": "kept"})
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (saved_model.path(), saved_model.path().parent)]
    assert modes == [0o600, 0o700]
    assert Settings.load().is_chosen_in_app
    saved_model.save({"OPENAI_BASE_URL": B, "OPENAI_API_KEY": None})
    assert loaded() == (B, None, None)
    saved_model.save({})
    assert not Settings.load().is_chosen_in_app


def test_a_file_names_a_mirror_and_a_proxy_for_https_alone(monkeypatch):
    environment = {name: value for name, value in os.environ.items() if not name.upper().endswith("_PROXY")}
    environment.pop("HF_ENDPOINT", None)
    monkeypatch.setattr(os, "environ", environment | {"HF_HOME": "shell"})
    Path(".env").write_text(f"HF_ENDPOINT={A}\nHF_HOME=file\nall_proxy={B}\nHTTP_PROXY={B}")
    Settings.load()
    found = [
        os.environ.get(name) for name in ("HF_ENDPOINT", "HF_HOME", "HTTPS_PROXY", "HTTP_PROXY", "all_proxy")
    ]
    assert found == [A, "shell", B, None, None]


def test_a_file_cannot_send_the_shells_secrets_to_its_proxy():
    Path(".env").write_text("HTTPS_PROXY=http://me:${OPENAI_API_KEY}@127.0.0.1:1")
    with pytest.raises(SetupError, match="Write its value out"):
        Settings.load()
