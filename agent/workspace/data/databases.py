"""Takes snapshots of database tables and queries, as Parquet files that hold no URL."""

import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from agent import postgres
from agent.errors import InputError
from agent.store.run_record import Selection
from agent.tables.types import ReadOptions, Source
from agent.types import Progress
from agent.workspace.inputs import check_text
from agent.workspace.quota import Quota
from agent.workspace.services import Services


class Snapshot(Source):
    selection: Selection


class Databases:
    def __init__(self, services: Services, quota: Quota | None) -> None:
        self._services, self._quota = services, quota

    def names(self) -> list[str]:
        return list(self._services.settings.sources)

    @contextmanager
    def snapshots(
        self,
        database: str | None,
        tables: Sequence[str] = (),
        query: str | None = None,
        options: ReadOptions | None = None,
        progress: Progress | None = None,
    ) -> Iterator[list[Snapshot]]:
        """Fresh ones, whose files last as long as the block. With no database, there are none."""
        if (database is None) != (not tables and query is None):
            raise InputError("Give a database together with a table or a query.")
        if database is None:
            yield []
            return
        url, name = self._url(database), database if database in self.names() else None
        selections = [
            Selection(database=name, table=check_text(table, "table's name", 200)) for table in tables
        ]
        if query is not None:
            selections.append(Selection(database=name, query=check_text(query, "query", 100_000)))
        with self._taken([(url, each) for each in selections], options or ReadOptions(), progress) as taken:
            yield taken

    def again(
        self, selections: Sequence[Selection], progress: Progress | None
    ) -> AbstractContextManager[list[Snapshot]]:
        if any(each.database is None for each in selections):
            raise InputError(
                "This analysis read a database by its URL, which is never stored. Give the database and "
                "its table or query again. One that ABACIST_SOURCES names is remembered."
            )
        if gone := [each.database for each in selections if each.database not in self.names()]:
            raise InputError(
                f"This analysis read the database {gone[0]}, which ABACIST_SOURCES does not name."
            )
        return self._taken(
            [(self._url(each.database or ""), each) for each in selections], ReadOptions(), progress
        )

    @contextmanager
    def _taken(
        self, wanted: list[tuple[str, Selection]], options: ReadOptions, progress: Progress | None
    ) -> Iterator[list[Snapshot]]:
        if self._quota:
            self._quota.spend_request()
        with self._services.sweeper.reading() as folder:
            yield [
                self._take(url, selection, Path(folder, str(place)), options, progress)
                for place, (url, selection) in enumerate(wanted)
            ]

    def _url(self, database: str) -> str:
        if named := self._services.settings.sources.get(database):
            return named.get_secret_value()
        if database.startswith(postgres.SCHEMES) and not self._quota:
            return database
        # What was given is not quoted: it may be a mistyped URL with its password.
        known = ", ".join(self.names()) or "none"
        alternative = "" if self._quota else ", or a URL that starts with postgresql://"
        raise InputError(f"The database must be a name from ABACIST_SOURCES (it has {known}){alternative}.")

    def _take(
        self, url: str, selection: Selection, out: Path, options: ReadOptions, progress: Progress | None
    ) -> Snapshot:
        connection = postgres.connect(url, f"The database {selection.database or 'at that URL'}")
        from agent.tables.formats.postgres import take_snapshot, whole_table

        name = re.sub(r"[./\\]", "_", selection.table or "query")

        def advance(rows: int, size: int) -> None:
            if self._quota:
                self._quota.check_size(f"The snapshot of {name}", size)
            if progress:
                progress(f"Fetching {name}: {rows:,} rows", None)

        take_snapshot(connection, selection.query or whole_table(selection.table or ""), out, advance)
        return Snapshot(path=out, name=f"{name}.parquet", options=options, selection=selection)
