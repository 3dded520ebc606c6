"""What is particular to the engine: the image, and getting tables to a container."""

import re
import tomllib
from contextlib import closing
from pathlib import Path

import pytest
from docker import from_env
from docker.types import Mount

from sandbox import docker, image
from sandbox.contract import SandboxError


def test_the_image_pins_the_locked_versions():
    lock = tomllib.loads((Path(__file__).parents[2] / "uv.lock").read_text())
    oldest = {}
    for package in lock["package"]:
        oldest.setdefault(package["name"], package.get("version"))  # Python 3.11's, where they differ
    pins = dict(re.findall(r"([\w-]+)==(\S+)", image.dockerfile().decode()))
    assert "pandas" in pins
    assert pins == {name: oldest[name] for name in pins}


@pytest.mark.docker
def test_a_changed_dockerfile_is_built_with_progress(make_pool, docker_config, monkeypatch):
    with closing(from_env()) as client:
        image.ensure(client.api, docker_config, print)
    broken = f"FROM {image.tag(docker_config)}\nRUN sleep 1 && echo No such library && false\n"
    monkeypatch.setattr(image, "dockerfile", broken.encode)
    pool, news = make_pool(docker_config), []
    pool.warm("a", [])
    with pytest.raises(SandboxError, match=r"(?s)could not be built.*No such library"):
        pool.run("a", [], "1", progress=news.append)
    assert news[-1].endswith("step 2 of 2")


@pytest.mark.docker
@pytest.mark.parametrize("engine_sees", ["nothing", "another file"])
def test_tables_arrive_when_the_engine_has_other_files(
    make_pool, docker_config, tables, monkeypatch, engine_sees
):
    """As when the app runs in a container of its own."""
    source = str(tables[1].path) + (".absent" if engine_sees == "nothing" else "")
    monkeypatch.setattr(docker, "_mounts", lambda _: [Mount("/tables/0.parquet", source, "bind", True)])
    code = "import os\n[df['amount'].sum(), bool(os.statvfs('/tables').f_flag & os.ST_RDONLY)]"
    assert make_pool(docker_config).run("a", tables[:1], code).execution.result.value == [210, True]
