"""Real sandboxes that outlive a test, since a start costs as much as a hundred attempts."""

import hashlib
import shutil
from dataclasses import replace

from sandbox.contract import TableFile
from sandbox.pool import SandboxPool

QUICKEST = "bubblewrap" if shutil.which("bwrap") else "auto"


class WarmSandboxes(SandboxPool):
    """Has a sandbox for each set of tables, by their content, and not for each conversation."""

    def __init__(self, config, folder):
        super().__init__(replace(config, folder=folder / "sandbox", max_sandboxes=8))
        self._copies = folder

    def run(self, key, tables, code, **options):
        # A test's own files are gone long before the sandbox that has them mounted.
        copies = [TableFile(table.name, self._copy(table.path)) for table in tables]
        return super().run(repr(copies), copies, code, **options)

    def warm(self, key, tables, progress=None):
        """Many tests add a file and run no code."""

    def close(self):
        """The next test goes on with them."""

    def end(self):
        super().close()

    def _copy(self, path):
        copy = self._copies / f"{hashlib.sha256(path.read_bytes()).hexdigest()}.parquet"
        if not copy.exists():
            shutil.copy(path, copy)
        return copy
