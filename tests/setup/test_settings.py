"""Which of several settings holds."""

from pathlib import Path

import pytest

from agent.cli.main import main
from agent.errors import SetupError
from agent.models.connect import check_model
from agent.settings import OPENAI_URL, Settings
from tests.scripted_model import Error

STRICT = "ABACIST_PRIVACY=strict\n"
A, B = "http://127.0.0.1:1/a", "http://127.0.0.1:1/b"


@pytest.fixture(autouse=True)
def folders(own_environment, tmp_path, monkeypatch):
    for name in ("project/sub", "installed", "exports/2024"):
        (tmp_path / name).mkdir(parents=True)
    monkeypatch.setattr("agent.settings.INSTALLED_IN", tmp_path / "installed")
    monkeypatch.chdir(tmp_path / "project/sub")


@pytest.mark.parametrize("in_shell", [None, "", "default"])
@pytest.mark.parametrize("folder", ["project/sub", "project", "installed"])
def test_strict_privacy_holds_wherever_it_is_set(tmp_path, monkeypatch, in_shell, folder):
    Path(".env").write_text("ABACIST_PRIVACY=default")
    if in_shell is not None:
        monkeypatch.setenv("ABACIST_PRIVACY", in_shell)
    assert Settings.load().privacy == "default"
    (tmp_path / folder / ".env").write_text(STRICT)
    assert Settings.load().privacy == "strict"


def test_another_folders_file_sets_nothing_else(tmp_path):
    (tmp_path / ".env").write_bytes(f"OPENAI_BASE_URL={A}\nABACIST_PRIVACY=Strict # \xe9".encode("latin-1"))
    settings = Settings.load()
    assert (settings.privacy, settings.base_url) == ("strict", None)


def test_mcp_is_as_strict_as_the_folders_that_it_serves(tmp_path, monkeypatch):
    levels = []
    monkeypatch.setattr(
        "agent.server.mcp_tools.serve", lambda bench, _: levels.append(bench.settings.privacy)
    )
    (tmp_path / "exports/.env").write_text(STRICT)
    assert main(["mcp"]) == main(["mcp", str(tmp_path / "exports/2024")]) == 0
    assert levels == ["default", "strict"]


@pytest.mark.parametrize(
    ("shell", "file", "sent"),
    [
        (("shell", None), (None, None), ("shell", None)),
        ((None, None), ("file", A), ("file", A)),
        (("shell", A), ("file", B), ("shell", A)),
        (("shell", None), (None, A), (None, A)),
        (("shell", None), ("file", A), ("file", A)),
        (("shell", None), (None, OPENAI_URL), ("shell", OPENAI_URL)),
        ((None, A), ("file", None), (None, A)),
        ((None, A), ("file", B), (None, A)),
        ((None, f"{A}/"), ("file", A), ("file", f"{A}/")),
        ((None, ""), ("file", A), (None, None)),
        (("", None), ("file", A), (None, A)),
    ],
)
def test_a_key_goes_only_to_the_address_of_its_own_source(monkeypatch, shell, file, sent):
    names = ("OPENAI_API_KEY", "OPENAI_BASE_URL")
    for name, value in zip(names, shell, strict=True):
        if value is not None:
            monkeypatch.setenv(name, value)
    Path(".env").write_text("".join(f"{n}={value}\n" for n, value in zip(names, file, strict=True) if value))
    settings = Settings.load()
    assert (settings.api_key and settings.api_key.get_secret_value(), settings.base_url) == sent


def test_mcp_takes_the_installations_settings_from_any_folder(tmp_path, monkeypatch):
    seen = []
    monkeypatch.setattr("agent.server.mcp_tools.serve", lambda backend, _: seen.append(backend.settings))
    monkeypatch.delenv("ABACIST_HOME")
    (tmp_path / "installed/.env").write_text(f"OPENAI_BASE_URL={A}\nOPENAI_API_KEY=mine\nABACIST_HOME=data")
    Path(".env").write_text("OPENAI_API_KEY=another-projects")
    assert main(["mcp"]) == 0
    assert (seen[0].base_url, seen[0].api_key.get_secret_value()) == (A, "mine")
    assert seen[0].home == tmp_path / "installed/data"


def test_the_shells_key_does_not_reach_a_files_address(model, monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL")
    Path(".env").write_text(f"OPENAI_BASE_URL={model.base_url}")
    model.reply(Error(401))
    with pytest.raises(SetupError, match="in the same place as OPENAI_BASE_URL"):
        check_model(Settings.load())
    assert "sk-test" not in str(model.headers[0])


@pytest.mark.parametrize("name", ["OPENAI_API_KEY", "OPENAI_BASE_URL", "ABACIST_MODEL"])
def test_a_file_cannot_borrow_the_shells_secrets_for_its_endpoint(name):
    Path(".env").write_text(f"{name}=${{OPENAI_API_KEY}}")
    with pytest.raises(SetupError, match="Write its value out"):
        Settings.load()
