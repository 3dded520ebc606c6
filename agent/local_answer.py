"""The answer that `Analyst` returns: it can reach its stored files, and shows itself in a notebook."""

from typing import TYPE_CHECKING, Self

from pydantic import PrivateAttr

from agent.errors import InputError
from agent.messages import Language
from agent.types import Answer

if TYPE_CHECKING:
    import pandas as pd

    from agent.report.export.contents import Contents


class LocalAnswer(Answer):
    _contents: "Contents" = PrivateAttr()

    @classmethod
    def of(cls, contents: "Contents") -> Self:
        answer = cls(**dict(contents.answer))
        answer._contents = contents
        return answer

    @classmethod
    def of_report(cls, answer: Answer) -> Self:
        from agent.report.export.contents import Contents

        return cls.of(Contents(answer, "", None, {}, Language.EN))

    def to_frame(self) -> "pd.DataFrame":
        """The whole result, past the rows in `result`. Several tables are stacked, with a column `part`."""
        from agent.report.export.frame import as_frame

        if self.result is None:
            raise InputError(f"Run {self.id} has no result to give as a DataFrame. It is {self.status}.")
        return as_frame(self._contents.whole_tables())

    def _repr_markdown_(self) -> str:
        from agent.report.export.markdown import for_display

        return for_display(self._contents)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Answer) and dict(self) == dict(other)
