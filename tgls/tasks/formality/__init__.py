"""Makes a text formal."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:  # mypy checks each part against its protocol.
    from tgls.tasks import protocol
    from tgls.tasks.formality import (
        guarding,
        learning,
        measuring,
        mining,
        searching,
        teaching,
    )

    _PARTS: protocol.Parts = learning, teaching, mining, guarding, searching, measuring
