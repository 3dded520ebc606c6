import os
import subprocess
import sys
from pathlib import Path

import yaml

from agent.settings import Settings

SERVICES = yaml.safe_load((Path(__file__).parents[2] / "compose.yaml").read_text())["services"]
MODEL = {
    "OPENAI_API_KEY",
    "OPENAI_BASE_URL",
    "ABACIST_MODEL",
    "ABACIST_MODEL_PROFILE",
    "ABACIST_MODEL_TIMEOUT_S",
}
SANDBOX = {"DOCKER_HOST"} | {
    f"ABACIST_{name}"
    for name in (
        "SANDBOX",
        "CPUS",
        "TIMEOUT_S",
        "MAX_SANDBOXES",
        "RUNTIME",
        "BASE_IMAGE",
        "BUILD_NETWORK",
        "FUNCTIONS",
    )
}


def test_the_app_and_the_api_get_every_setting_but_the_workers_own():
    settings = {field.alias for field in Settings.model_fields.values()}
    for service in (SERVICES["app"], SERVICES["api"]):
        assert "env_file" not in service
        assert settings - set(service["environment"]) == MODEL | SANDBOX
        assert service["volumes"] == ["home:/abacist-home"]


def test_workers_get_the_model_and_no_source():
    worker = SERVICES["worker"]
    assert (worker["env_file"], worker["environment"]["ABACIST_SOURCES"]) == (".env", "")


def test_celery_starts_on_a_system_with_no_time_zones():
    code = "from celery import Celery; print(Celery().timezone)"
    bare = os.environ | {"PYTHONTZPATH": ""}
    assert subprocess.check_output([sys.executable, "-c", code], env=bare, text=True) == "UTC\n"
