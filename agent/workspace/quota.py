"""The limits on each user of a shared server. The operator's own commands have no quota."""

from typing import Protocol


class Quota(Protocol):
    def spend_request(self) -> None:
        """Raises LimitError."""

    def check_size(self, what: str, size: int) -> None:
        """Raises TooLargeError."""
