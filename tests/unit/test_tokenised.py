import pytest

from tgls.text.tokenised import detokenise


def test_a_tokenisers_spacing_is_undone():
    assert detokenise('I do n\'t know " why " , at 3 , 4 or 5 .') == (
        'I don\'t know "why", at 3, 4 or 5.'
    )


@pytest.mark.parametrize(
    "text",
    [
        'the password is "ab ? cd" btw',
        "it says “Invalid value ! Try again” lol",
        "she wrote 'wait , what ?' to me",
        "at 10 : 30 it was 3 . 5 degrees",
    ],
)
def test_quotations_and_numbers_stay_as_they_were_typed(text):
    assert detokenise(text) == text
