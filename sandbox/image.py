"""The sandbox's image, built on first use and whenever its Dockerfile or base changes."""

import hashlib
import io
import re
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any

from docker.credentials import StoreError
from docker.errors import DockerException

from sandbox.contract import Progress, SandboxConfig, SandboxError

NAME = "abacist-sandbox"


def dockerfile() -> bytes:
    packaged = Path(__file__).with_name("Dockerfile.sandbox")
    return (packaged if packaged.exists() else packaged.parent.parent / packaged.name).read_bytes()


def pinned(library: str) -> str:
    return str(re.findall(rf"\s{library}==(\S+)", dockerfile().decode())[0])


def tag(config: SandboxConfig) -> str:
    return f"{NAME}:{hashlib.sha256(dockerfile() + (config.base_image or '').encode()).hexdigest()[:12]}"


def ensure(api: Any, config: SandboxConfig, progress: Progress) -> str:
    """Processes that build at once do no harm: they make the same image under the same tag."""
    name = tag(config)
    if api.images(name, quiet=True):
        return name
    heading = "Building the sandbox image, which takes a few minutes once"
    progress(heading)
    recent: deque[str] = deque(maxlen=6)
    step = ""
    _skip_broken_credentials(api)
    for event in api.build(
        fileobj=io.BytesIO(dockerfile()),
        tag=name,
        buildargs={"BASE_IMAGE": config.base_image} if config.base_image else {},
        network_mode=config.build_network,
        rm=True,
        forcerm=True,
        decode=True,
    ):
        text = re.sub(r"\x1b\[[0-9;]*m", "", event.get("stream", "")).strip()
        recent.extend(line[:200] for line in text.splitlines())
        if "error" in event:
            raise SandboxError(
                f"The sandbox image could not be built: {event['error'][-300:]}\n" + "\n".join(recent) + "\n"
                "The build needs the internet. Behind a mirror or proxy, set ABACIST_BASE_IMAGE or "
                "ABACIST_BUILD_NETWORK=host. On Linux, ABACIST_SANDBOX=bubblewrap needs no image."
            )
        if numbers := re.match(r"Step (\d+)/(\d+)", text, re.IGNORECASE):
            step = f"{heading}: step {numbers[1]} of {numbers[2]}"
            progress(step)
        elif library := re.match(r"Collecting ([\w-]+)", text):
            progress(f"{step}, fetching {library[1]}")
    api.tag(name, NAME, "latest", force=True)
    return name


def _skip_broken_credentials(api: Any) -> None:
    """The SDK asks every credential helper before a build, and fails if one is gone. The base is public."""
    add_credentials = type(api)._set_auth_headers

    def add_if_possible(headers: dict[str, bytes]) -> None:
        with suppress(StoreError, DockerException):
            add_credentials(api, headers)

    api._set_auth_headers = add_if_possible
