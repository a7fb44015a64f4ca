"""The forms in which a deletion request may have hashed the words of a row.

A request stores hashes of text as the release of its day cleaned it. So when cleaning gains a
step, the form from before that step must stay among these.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator

from tgls.corpus.entity_markup import without_rasa_markup
from tgls.corpus.masking import MASKINGS
from tgls.corpus.messages import own_words, unaddressed, without_html
from tgls.corpus.normal import unmasked

STOP = re.compile(r"[.?!…][\"'”’)\]*]* ")
_DETAIL = re.compile(r"[\d@]")
_NOT_ASCII = re.compile(r"[^\0-\x7f]")


def readings(raw: str) -> set[str]:
    texts = {
        raw,
        *_encoded(raw),
        without_html(raw),
        without_html(without_rasa_markup(raw)),
        own_words(raw, Counter()),
    }
    forms = {"\n".join(map(unmasked, text.splitlines())) for text in texts}
    if _DETAIL.search(raw):
        forms.update([masked for form in forms for masked in _masked(form)])
    return forms


def _encoded(raw: str) -> Iterator[str]:
    """The row as it may stand in a Rasa file or a mail, whose readers decode it."""
    if not raw.isascii():
        yield _NOT_ASCII.sub(lambda found: json.dumps(found[0])[1:-1], raw)
        yield _NOT_ASCII.sub(lambda found: "=" + found[0].encode(errors="replace").hex("="), raw)


def _masked(form: str) -> Iterator[str]:
    """What is masked depends on the words before it, and so on where the text was split."""
    lines = form.split("\n")
    sentences = [sentence for line in lines for sentence in STOP.split(line)]
    for pieces in {(" ".join(lines),), tuple(lines), tuple(sentences)}:
        for masked in {pieces, *(tuple(map(masking, pieces)) for masking in MASKINGS)}:
            yield "\n".join(masked)
            if "@" in form:  # No mark sets a handle apart from the sentence after it.
                yield "\n".join(unaddressed(piece, Counter()) for piece in masked)
