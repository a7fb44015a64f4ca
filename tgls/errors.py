"""The one exception that stands for a mistake the user can mend."""


class UserError(Exception):
    """Bad input or settings. The message names the cause and the remedy."""
