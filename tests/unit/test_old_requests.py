"""New masks and new cleaning must not let a row slip past a stored deletion request."""

from pathlib import Path

import pytest

from tgls.corpus.forgetting import request_keys
from tgls.corpus.sieve import sift
from tgls.profiles import load_profile
from tgls.store.forgotten import Forgotten

DATA = load_profile("cpu").data
# Model-written rows, and the sentence key of what release 1cf0c48 learned from each.
KEYS = {
    "Pay GB82 WEST 1234 5698 7654 32 and ring 07700900123 now": "94bdf7bbba23825ceff32f0bb3142ef4",
    "@Shop my number is 078-05-1120 as I said": "ff41246bfc8228394d201d0b937384ad",
    "Card 3782 8224 6310 005 with CVV 123 failed": "10b448a69784f4fbc5f0de335c7e4351",
    "@Shop wake me at [time : nine] <b>sharp</b>": "c6d8de1177f89bcbbfc59f68c9e4ae11",
    "Is my [gold](card) bill for <i>M</i>ay due?": "a16e6853838ee42d993e36dee0ee77ed",
    "<at>Shop Bot</at> where is my parcel?": "72f4061c70890516248d7233c01cda93",
    "h2. See !screen-1.png! for my parcel": "babb4a07beba0d6a1303fb367c3019e8",
    "03/Jun/24 9:12 AM;5b10ac;I cannot open it.": "aa92ab68a6a118c8a84c539bd04e90b6",
    "I can=E2=80=99t open my parcel.": "8a0308f33619416efd7c63a6a97f7a42",
    "Is the caf\\u00e9 open today?": "59b1e131a9bce2363d1a2f323d892f13",
}
# The readers of mail and of Rasa's files now decode these.
KEYS["I can’t open my parcel."] = KEYS["I can=E2=80=99t open my parcel."]
KEYS["Is the café open today?"] = KEYS["Is the caf\\u00e9 open today?"]


@pytest.mark.parametrize(("row", "key"), KEYS.items())
def test_a_row_stays_forgotten_though_it_is_cleaned_another_way(row, key):
    rows = [(row, Path("a"), 1)]
    assert sift(rows, DATA, Forgotten())[0]
    kept, counts = sift(rows, DATA, Forgotten({key}))
    assert (kept, set(counts.dropped)) == ([], {"forgotten"})


@pytest.mark.parametrize("row", [row for row in KEYS if row.startswith(("Pay", "Card"))])
def test_a_new_request_finds_a_version_that_learned_the_row_under_the_older_masks(row):
    assert KEYS[row] in request_keys(row).sentences
