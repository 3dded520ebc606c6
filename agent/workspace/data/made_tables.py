"""Tables that a conversation makes from its own: results that are kept, and labels that the model gave."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from agent.errors import InputError
from agent.store.run_record import RunRecord
from agent.tables.names import stem
from agent.tables.options import version_of
from agent.tables.types import LABEL, Recipe, Table
from agent.workspace.data.conversations import Conversations
from agent.workspace.data.versions import function_sources
from agent.workspace.inputs import check_text
from agent.workspace.types import Conversation, Upload

if TYPE_CHECKING:
    import pandas as pd


class MadeTables:
    def __init__(self, conversations: Conversations) -> None:
        self._conversations = conversations

    def keep_result(self, run: RunRecord, name: str, folder: Path) -> None:
        """`folder` is the run's."""
        from agent.report.export.frame import as_frame
        from agent.report.export.result_tables import result_tables
        from agent.workflow.explain.syntax import Program
        from agent.workflow.params import told

        whole = folder / run.parquet if run.parquet else None
        if not run.is_table:
            raise InputError("Only a result that is one table, with at least one row, can be kept.")
        if whole is None and run.answer.truncated:
            raise InputError("Only the first rows of this result were stored, so it cannot be kept.")
        code, frame = run.answer.code, as_frame(result_tables(run.answer.result, whole))
        inputs = Program(code, run.task.dataset).tables
        behind = [table.recipe for table in inputs if table.recipe]
        if any(name.strip() == table.name for table in inputs) or any(
            f"{name.strip()}.parquet" in recipe.files for recipe in behind
        ):
            raise InputError(f"This result is made from {name}. Keep it under another name.")
        known = {column.name for table in inputs for column in table.columns}
        is_blind = run.options.privacy == "strict" or run.kind == "exec"  # else its code may quote values
        recipe = Recipe(
            question=run.task.question,
            inputs=[table.name for table in inputs],
            code=code,
            doubts=run.answer.doubts,
            inherited=[
                said for table in inputs if table.recipe for said in table.recipe.on_labels(table.name)
            ],
            functions=function_sources(run, folder),
            functions_version=run.functions_version,
            replaced=run.replaced,
            is_cleaning=run.cleaned is not None,
            cleaned=run.cleaned or [],
            names_are_data=not all(
                column in known or (is_blind and re.search(rf"(?<!\w){re.escape(column)}(?!\w)", code))
                for column in frame.columns
            ),
        )
        recipe.inherited += told(code, run.params)
        self.add(run, name, frame, recipe)

    def add(self, run: RunRecord, name: str, frame: "pd.DataFrame", recipe: Recipe) -> Table:
        name, conversation = check_text(name, "name", 60), self._conversations.get(run.conversation)
        if stem(f"{name}.parquet") != name:
            raise InputError("A table's name can have no slash, and no line break or double space.")
        taken = {
            table.name.casefold()
            for table in conversation.dataset.tables
            if not table.recipe or table.name != name
        }
        if name.casefold() in {"df", *taken} or any(
            s.name == f"{name}.parquet" and not s.recipe for s in conversation.sources
        ):
            raise InputError(f"This conversation already has a table {name}. Choose another name.")
        now = {table.path for table in conversation.dataset.tables}
        inputs = [table for table in run.task.dataset.tables if table.name in recipe.inputs]
        if any(table.path not in now for table in inputs):
            raise InputError("The data has changed since this answer. Run it again first.")
        files = {
            table.file
            for table in run.task.dataset.tables
            for each in inputs
            if table.name in (each.name, *each.stacked_from)
        }
        recipe.files = {
            source.name: version_of(source) for source in conversation.sources if source.name in files
        }
        for table in inputs:
            recipe.files |= table.recipe.files if table.recipe else {}
        return self._store(conversation, name, frame, recipe)

    def correct_labels(self, conversation_id: str, name: str, labels: dict[str, str]) -> Conversation:
        """`labels` are by the text that they label."""
        import pandas as pd

        conversation = self._conversations.get(conversation_id)
        table = next((each for each in conversation.dataset.tables if each.name == name), None)
        if table is None or not (table.recipe and table.recipe.column):
            raise InputError(f"This conversation has no table of labels named {name}.")
        frame = pd.read_parquet(table.path)
        texts, before = frame[frame.columns[0]], frame[LABEL]
        frame[LABEL] = texts.map(
            {text: check_text(label, "label", 200) for text, label in labels.items()}
        ).fillna(before)
        changed = int((frame[LABEL].fillna("") != before.fillna("")).sum())
        self._store(
            conversation,
            name,
            frame,
            table.recipe.model_copy(update={"corrected": table.recipe.corrected + changed}),
        )
        return self._conversations.get(conversation_id)

    def _store(self, conversation: Conversation, name: str, frame: "pd.DataFrame", recipe: Recipe) -> Table:
        from agent.tables.formats.frames import frame_as_parquet

        file = Upload(f"{name}.parquet", frame_as_parquet(frame))
        tables = self._conversations.add_made(conversation.id, file, recipe).dataset.tables
        return next(table for table in tables if table.file == file.name and table.recipe)
