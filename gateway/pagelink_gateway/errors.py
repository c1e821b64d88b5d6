"""The errors that commands show as a message instead of a traceback."""


class UserError(Exception):
    """Something that the user can put right. The text names the cause and never holds a key."""


class NotFound(UserError):
    """No such node, command or update."""


class StoreError(UserError):
    """The database could not be read or written. The same call may work later."""


class UpdateRefused(UserError):
    """An update was not started. `code` names the reason for programs."""

    def __init__(self, text: str, code: str) -> None:
        super().__init__(text)
        self.code = code
