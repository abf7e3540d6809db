"""The one error that users are meant to read."""


class NextwaveError(ValueError):
    """A mistake in the input or the request. The message names the cause and the cure.

    `field` is the argument or column at fault, where there is one.
    """

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field
