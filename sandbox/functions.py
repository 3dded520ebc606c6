"""The team's own functions. The host reads them as text and syntax, and only a sandbox imports them."""

import ast
import hashlib
import json
import uuid
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.util import decode_source
from pathlib import Path

from sandbox.contract import SandboxError

_GIVEN = {"df", "tables", "sql", "pd", "np", "plt", "chart", "param", "result", "print"}


@dataclass(frozen=True)
class Function:
    name: str
    file: str
    told: str  # its signature, and the first line of its docstring


@dataclass(frozen=True)
class TeamFunctions:
    sources: dict[str, str]  # by file name
    public: dict[str, Function]
    imports: dict[str, set[str]]  # the other files that each file imports

    @classmethod
    def read(cls, folder: Path | None) -> "TeamFunctions":
        """Raises SandboxError with the file and the line at fault."""
        read = cls({}, {}, {})
        if folder and not folder.is_dir():
            raise SandboxError(f"ABACIST_FUNCTIONS is {folder}, which is not a folder.")
        for path in sorted(folder.glob("[!.]*.py")) if folder else []:
            try:
                read.sources[path.name] = decode_source(path.read_bytes())
                read._add(path.name, ast.parse(read.sources[path.name]))
            except SyntaxError as error:
                raise SandboxError(not_loaded(path.name, error.lineno, error.msg)) from None
            except (OSError, ValueError) as error:
                raise SandboxError(not_loaded(path.name, None, str(error))) from None
        return read

    def _add(self, file: str, tree: ast.Module) -> None:
        modules = [
            alias.name for node in ast.walk(tree) if isinstance(node, ast.Import) for alias in node.names
        ]
        modules += [node.module or "" for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
        self.imports[file] = {f"{module}.py" for module in modules}
        for node in tree.body:
            if not isinstance(node, ast.FunctionDef) or node.name.startswith("_") or file.startswith("_"):
                continue
            other = self.public.get(node.name)
            if node.name in _GIVEN or (other and other.file != file):
                where = other.file if other else "the sandbox"
                raise SandboxError(not_loaded(file, node.lineno, f"{where} has the name {node.name} already"))
            returns = f" -> {ast.unparse(node.returns)}" if node.returns else ""
            summary = (ast.get_docstring(node) or "").partition("\n")[0]
            told = f"{node.name}({ast.unparse(node.args)}){returns}" + f": {summary}" * bool(summary)
            self.public[node.name] = Function(node.name, file, told)

    def behind(self, names: Iterable[str]) -> dict[str, str]:
        """The sources of those functions' files, and of the files that they import."""
        waiting, found = [self.public[name].file for name in names], {}
        while waiting:
            if (file := waiting.pop()) in self.sources and file not in found:
                found[file] = self.sources[file]
                waiting += self.imports[file]
        return dict(sorted(found.items()))

    def archive(self, folder: Path) -> Path:
        """A copy to mount, so that the sandbox sees this very version, and no other file of the folder."""
        path = folder / f"functions-{version_of(self.sources)}.zip"
        if not path.exists():
            folder.mkdir(parents=True, exist_ok=True)
            draft = folder / f"functions-{uuid.uuid4().hex}.part"
            with zipfile.ZipFile(draft, "w") as files:
                for name, source in self.sources.items():
                    files.writestr(zipfile.ZipInfo(name), source)
                public = {name: function.file for name, function in self.public.items()}
                files.writestr(zipfile.ZipInfo("public.json"), json.dumps(public))
            draft.replace(path)
        return path


def version_of(sources: dict[str, str]) -> str:
    return hashlib.sha256(json.dumps(sources).encode()).hexdigest()[:8]


def not_loaded(file: str, line: int | None, cause: str) -> str:
    return f"{file}, of the team's functions, does not load{f': line {line}' if line else ''}: {cause}."
