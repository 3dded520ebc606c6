"""For `./run`: ends with status 0 if a sandbox can start, and otherwise prints the cure."""

import sys
from contextlib import closing
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from agent.errors import SetupError
from agent.settings import Settings
from sandbox.contract import SandboxError
from sandbox.pool import SandboxPool


def main() -> None:
    try:
        settings = Settings.load()
        if not settings.redis_url:  # with workers, code does not run here
            with (
                TemporaryDirectory() as folder,
                closing(SandboxPool(settings.for_sandbox(Path(folder)))) as pool,
            ):
                if (
                    pool.check() == "docker"
                ):  # bubblewrap's check has started one, but this only asked the engine
                    pool.probe(cache(lambda text: print(text, flush=True)))
    except SetupError:
        sys.exit(3)  # the command itself will say which setting is wrong
    except SandboxError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
