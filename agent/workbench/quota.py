"""What a signed-in user of a shared server may use. The operator's own commands have no quota."""

from dataclasses import dataclass

from agent.errors import InputError
from agent.workbench.services import Services


class TooLargeError(InputError):
    def __init__(self, what: str, limit_mb: int) -> None:
        super().__init__(f"{what} is larger than {limit_mb:,} MB, which is this server's limit.")


@dataclass
class Quota:
    """One for each request or click, however many steps that takes."""

    services: Services
    user: str
    _spent: bool = False

    def spend_request(self) -> None:
        if not self._spent:
            self.services.users.spend_request(self.user, self.services.settings.requests_per_minute)
            self._spent = True

    def check_size(self, what: str, size: int) -> None:
        if size > (limit := self.services.settings.max_upload_mb) << 20:
            raise TooLargeError(what, limit)
