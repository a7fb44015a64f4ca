"""Every text in a stored file, whatever its format."""

from collections.abc import Iterator


def strings_in(value: object) -> Iterator[str]:
    """The strings anywhere among a JSON value's values."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from strings_in(child)
