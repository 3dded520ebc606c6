"""Sandboxes made by bubblewrap, for Linux with no engine. They borrow this Python and its libraries."""

import contextlib
import hashlib
import importlib.metadata
import importlib.util
import os
import platform
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal

import psutil

from sandbox.contract import SandboxConfig, SandboxError, TableFile
from sandbox.guest import seccomp, wire
from sandbox.guest.limits import Limits
from sandbox.launcher import BOOTSTRAP
from sandbox.spill import SpillFolder, sweep

_LIBRARIES = ("duckdb", "matplotlib", "numpy", "pandas", "pyarrow", "scipy", "seaborn", "statsmodels")
_SYSTEM = (
    "/usr/bin",
    "/usr/lib",
    "/usr/lib64",
    "/bin",
    "/lib",
    "/lib64",
    "/usr/share/zoneinfo",
    "/etc/ld.so.cache",
)
_SYSCTL = Path("/proc/sys")
_ISOLATION = (
    *("--unshare-user", "--unshare-ipc", "--unshare-pid", "--unshare-net", "--unshare-uts"),
    *("--unshare-cgroup-try", "--uid", "65534", "--gid", "65534", "--hostname", "sandbox"),
    *("--cap-drop", "ALL", "--as-pid-1", "--new-session", "--die-with-parent"),
)


class BubblewrapProcess:
    def __init__(self, program: str, arguments: list[str], folder: Path) -> None:
        # The code may change the folder that it is given, so a private one encloses it.
        self._folder = SpillFolder(folder)
        spill = self._folder.path / "spill"
        spill.mkdir()
        self._stderr = self._folder.path / "stderr"
        command = [program, "--bind", str(spill), wire.SPILL]
        with tempfile.TemporaryFile(dir=self._folder.path) as rules, self._stderr.open("wb") as stderr:
            rules.write(seccomp.program(platform.machine()))
            rules.seek(0)
            command += ["--seccomp", str(rules.fileno())]
            self._process = subprocess.Popen(
                [*command, *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
                pass_fds=[rules.fileno()],
                env={"PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"},
                start_new_session=True,  # Ctrl-C is for the owner to act on
            )
        assert self._process.stdin and self._process.stdout
        self._stdin, self._stdout = self._process.stdin, self._process.stdout

    def write(self, data: bytes) -> None:
        self._stdin.write(data)
        self._stdin.flush()

    def read(self, size: int) -> bytes:
        return os.read(self._stdout.fileno(), min(size, wire.MB))

    def stderr_tail(self) -> str:
        return self._stderr.read_text(errors="replace")[-2000:] if self._stderr.exists() else ""

    def kill(self) -> None:
        # A young child does not yet die with its parent, so kill it first. The parent must have stopped
        # by then, or it could make the child just after we have looked.
        with contextlib.suppress(psutil.Error, ChildProcessError):
            if self._process.poll() is None:
                self._process.send_signal(signal.SIGSTOP)
                os.waitid(os.P_PID, self._process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
                for child in psutil.Process(self._process.pid).children():
                    child.kill()
        self._process.kill()

    def remove(self) -> None:
        self.kill()
        with contextlib.suppress(OSError):
            self._stdin.close()
        self._stdout.close()
        self._process.wait()
        self._folder.delete()


class BubblewrapLauncher:
    kind: Literal["docker", "bubblewrap"] = "bubblewrap"
    status = ""

    def __init__(self, config: SandboxConfig) -> None:
        self._config = config
        self._checked = False
        # Older kernels count all of a user's processes against the limit, and not just the sandbox's.
        self.needs_task_limit = [int(n) for n in re.findall(r"\d+", platform.release())[:2]] >= [5, 14]

    def check(self) -> None:
        if self._checked:
            return
        limits = Limits(self._config.memory_mb, self._config.cpus, self._config.timeout_s)
        command = [_program(), *self._arguments((), limits), "-c", ""]
        trial = subprocess.run(command, capture_output=True, text=True, env={}, stdin=subprocess.DEVNULL)
        if trial.returncode:
            raise SandboxError(
                f"bubblewrap cannot start a sandbox here ({trial.stderr.strip()[-300:]}). {_cure()}"
            )
        self._checked = True

    @cached_property
    def version(self) -> str:
        versions = [sys.version, *map(importlib.metadata.version, _LIBRARIES)]
        return f"bubblewrap:{hashlib.sha256(repr(versions).encode()).hexdigest()[:12]}"

    def library_version(self, name: str) -> str:
        return importlib.metadata.version(name)

    def launch(self, tables: Sequence[TableFile], limits: Limits, copy_tables: bool) -> BubblewrapProcess:
        folder = self._config.folder.absolute()
        arguments = [*self._arguments(tables, limits, self._font), "-c", BOOTSTRAP]
        arguments += map(_site_inside, range(len(_site_folders())))
        try:
            sweep(folder)
            return BubblewrapProcess(_program(), arguments, folder)
        except OSError as error:
            raise SandboxError(f"bubblewrap could not start the sandbox: {error}") from error

    def close(self) -> None:
        """It holds nothing between launches."""

    def _arguments(self, tables: Sequence[TableFile], limits: Limits, font: Path | None = None) -> list[str]:
        python = Path(sys.executable).resolve()
        size = ["--size", str(limits.scratch_mb * wire.MB)] if self._can_size else []
        arguments = [*_ISOLATION, "--proc", "/proc", "--dev", "/dev"]
        arguments += [*size, "--tmpfs", "/dev/shm", *size, "--tmpfs", wire.SCRATCH]
        base = Path(sys.base_prefix).resolve()
        shared = [*map(Path, _SYSTEM), python, Path(sysconfig.get_path("stdlib")).resolve(), base / "lib"]
        for path in dict.fromkeys(shared):
            arguments += ["--ro-bind-try", str(path), str(path)]
        if os.environ.get("LD_LIBRARY_PATH"):  # some builds of Python find their own library only so
            arguments += ["--setenv", "LD_LIBRARY_PATH", str(base / "lib")]
        for position, site in enumerate(_site_folders()):
            arguments += ["--ro-bind", str(site), _site_inside(position)]
        private = {
            Path.cwd(),
            self._config.folder.resolve().parent,
            *(t.path.resolve().parent for t in tables),
        }
        exposed = {folder for folder in private if folder.is_dir() and _only_inside(folder, shared)}
        for folder in exposed:
            if exposed.isdisjoint(folder.parents):
                arguments += ["--tmpfs", str(folder), "--remount-ro", str(folder)]
        for position, table in enumerate(tables):
            arguments += ["--ro-bind", str(table.path.resolve()), wire.table_path(position)]
        if font:
            arguments += ["--ro-bind", str(font), f"/usr/share/fonts/{font.name}"]
        return [*arguments, "--remount-ro", "/dev", "--remount-ro", "/", str(python), "-I", "-S", "-B"]

    @cached_property
    def _can_size(self) -> bool:
        """Not before 0.7. Scratch files then count against the memory cap alone."""
        return "--size" in subprocess.run([_program(), "--help"], capture_output=True, text=True).stdout

    @cached_property
    def _font(self) -> Path | None:
        """One of the host's fonts that covers Chinese."""
        if not (program := shutil.which("fc-list")):
            return None
        listed = subprocess.run([program, "-f", "%{file}\n", ":lang=zh-cn:outline=true"], capture_output=True)
        fonts = sorted(map(os.fsdecode, listed.stdout.splitlines()))
        best = max(fonts, key=lambda font: ("Serif" not in font, "Regular" in font), default=None)
        return Path(best) if best else None


def _program() -> str:
    if sys.platform != "linux":
        raise SandboxError("bubblewrap runs on Linux only.")
    if platform.machine() not in seccomp.MACHINES:
        raise SandboxError(f"bubblewrap has no system call filter for {platform.machine()}. Use Docker.")
    if program := shutil.which("bwrap"):
        return program
    raise SandboxError("bubblewrap is not installed. Install it, as with `sudo apt install bubblewrap`.")


def _cure() -> str:
    """What lets this account make user namespaces on this system."""

    def setting(name: str) -> str:
        with contextlib.suppress(OSError):
            return (_SYSCTL / name.replace(".", "/")).read_text().strip()
        return ""

    if setting("kernel.apparmor_restrict_unprivileged_userns") == "1":
        program = Path(_program()).resolve()
        profile = f"abi <abi/4.0>, profile abacist-bwrap {program} flags=(unconfined) {{ userns, }}"
        return (
            f"AppArmor forbids it user namespaces. Allow them with: echo '{profile}' | "
            "sudo tee /etc/apparmor.d/abacist-bwrap && sudo apparmor_parser -r /etc/apparmor.d/abacist-bwrap"
        )
    for name, wanted in (("kernel.unprivileged_userns_clone", 1), ("user.max_user_namespaces", 15000)):
        if setting(name) == "0":
            return (
                f"User namespaces are switched off. Switch them on with: echo {name}={wanted} | "
                "sudo tee /etc/sysctl.d/90-abacist.conf && sudo sysctl --system"
            )
    return "It needs user namespaces, which a container mostly forbids: there, set DOCKER_HOST to an engine."


def _site_folders() -> list[Path]:
    """Where the libraries are installed, and nothing around it: a project and its .env may be next door."""
    specs = filter(None, map(importlib.util.find_spec, _LIBRARIES))
    return list(dict.fromkeys(Path(spec.origin).parent.parent.resolve() for spec in specs if spec.origin))


def _site_inside(position: int) -> str:
    return f"/opt/libraries/{position}"


def _only_inside(folder: Path, others: Sequence[Path]) -> bool:
    """Whether the folder lies inside one of the others and holds none of them."""
    return any(other in folder.parents for other in others) and not any(folder in o.parents for o in others)
