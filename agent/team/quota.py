"""The rate and the size of upload that a signed-in user is allowed."""

from dataclasses import dataclass

from agent.errors import TooLargeError
from agent.settings import Settings
from agent.team.users import UserStore


@dataclass
class UserQuota:
    """One for each request or click, however many steps that takes."""

    users: UserStore
    settings: Settings
    user: str
    _spent: bool = False

    def spend_request(self) -> None:
        if not self._spent:
            self.users.spend_request(self.user, self.settings.requests_per_minute)
            self._spent = True

    def check_size(self, what: str, size: int) -> None:
        if size > (limit := self.settings.max_upload_mb) << 20:
            raise TooLargeError(what, limit)
