import pytest

from tgls.corpus.masking import mask
from tgls.text.words import split_words


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Mail <a.o'neil+x@mail.example.co.uk>.", "Mail <{email}>."),
        ("It is 'ann@example.com'", "It is '{email}'"),
        ("Try (415) 555-0134, or 1-800-555-0199.", "Try {phone}, or {phone}."),
        ("415.555.0134 24 hours a day", "{phone} 24 hours a day"),
        ("Try 415-555-0134/415-555-0135", "Try {phone}/{phone}"),
        ("Use +44 (0)20 7946 0958 or +14155550134.", "Use {phone} or {phone}."),
        ("Use 020 7946 0958, 07700 900123 or 01 23 45 67 89", "Use {phone}, {phone} or {phone}"),
        ("Call me on 4155550134", "Call me on {phone}"),
        ("My phone number is: 555-0134.", "My phone number is: {phone}."),
        ("Phone #4155550134", "Phone #{phone}"),
        ("I paid with 4111 1111 1111 1111 12/27", "I paid with {card} 12/27"),
        ("Use 5500-0000-0000-0004 or 378282246310005?", "Use {card} or {card}?"),
        ("Charge 3782 822463 10005.", "Charge {card}."),
        ("My card number is 4111 1111 1111 1112", "My card number is {card}"),
        ("Card 4111 1111 1111 1111,12/25", "Card {card},12/25"),
        ("Card-4111111111111111 or 4111.1111.1111.1111", "Card-{card} or {card}"),
        ("since 2019 4111 1111 1111 1111", "since 2019 {card}"),
        ("Try 415-555-2671x12, Phone-415-555-2671", "Try {phone}x12, Phone-{phone}"),
        ("Try 415–555–2671", "Try {phone}"),
        ("Use 3782 8224 6310 005 or 6205 5000 0000 0000 004.", "Use {card} or {card}."),
        ("Use 4111&nbsp;1111&nbsp;1111&nbsp;1111 now", "Use {card} now"),
        ("Use 4111\u202f1111\u202f1111\u202f1111 now", "Use {card} now"),
        ("Use 4111 1111 1111 1111 123", "Use {card} 123"),
        ("My new number is 07700900123", "My new number is {phone}"),
        ("Try +1-202-555-0143-x12 or 0044 7700 900123", "Try {phone} or {phone}"),
        ("Try 202\u2011555\u20110143", "Try {phone}"),
        ("See ?email=ana%40example.com&x=1", "See ?email={email}&x=1"),
        ("Order 12345 4111111111111111", "Order 12345 {card}"),
        ("Pay GB82 WEST 1234 5698 7654 32 now", "Pay {iban} now"),
        (
            "Pay be68 5390 0754 7034 when due, or DE89370400440532013000.",
            "Pay {iban} when due, or {iban}.",
        ),
        ("My IBAN is GB83 WEST 1234 5698 7654 when I pay", "My IBAN is {iban} when I pay"),
        ("Refund my order to DE89 370400440532013000", "Refund my order to {iban}"),
        ("Pay KX22 into GB82 WEST 123456 98765432 by 5", "Pay KX22 into {iban} by 5"),
        ("Pay DE 89 3704 0044 0532 0130 00 100 times", "Pay {iban} 100 times"),
        ("Pay gb82 west 1234 5698 7654 32", "Pay {iban}"),
        ("It is 078\u201105\u20111120", "It is {ssn}"),
        ("I changed my PIN to 4821, CVV (123)", "I changed my PIN to {pin}, CVV ({cvv})"),
        ("It is 078-05-1120, or SSN: 078051120.", "It is {ssn}, or SSN: {ssn}."),
        ("My social security number is 078 05 1120", "My social security number is {ssn}"),
        ("Card 4111 1111 1111 1111 CVV 123", "Card {card} CVV {cvv}"),
        (
            "The security code is 1234, and my PIN is 4821.",
            "The security code is {cvv}, and my PIN is {pin}.",
        ),
    ],
)
def test_contact_and_card_details_are_masked(text, masked):
    assert mask(text) == masked == mask(masked)


@pytest.mark.parametrize(
    "text",
    [
        "Where is 4155550134 or #415-555-0134?",
        "Where is order number 415-555-0134, or order 4111111111111111?",
        "It is 112-1234567-1234567, INV-2024-0187 or 1234567890123456.",
        "Track 9400 1000 0000 0000 0000 00 or 1Z999AA10123456784.",
        "I called on 2024-01-02 10:30, then called on 02.01.2024 and 01/02/2024.",
        "I called on 20240102, in 2019-2020.",
        "It cost $1,234,567.89, 1 000 000 000, +1 200 000 or +1234567.89.",
        "Put 1234567 dollars on my card 4111, from 192.168.100.200.",
        "Is logo@2x.png from 2019\u20132020, or order 07700900123?",
        "My account number is 0412345678",
        "Is it order 078-05-1120, 078051120 or GB83 WEST 1234 5698 7654 32?",
        "Can I pin 100 messages, if I typed my PIN 100 times?",
        "I typed my PIN 3 times, and the CVV twice, in 2024.",
        "Ask @support about 3@4.50 each, or node@18.2.0.",
    ],
)
def test_order_numbers_dates_and_sums_stay(text):
    assert mask(text) == text


def test_no_edit_may_change_a_placeholder():
    words = split_words(mask("a@example.com 415-555-0134, 4111111111111111"))
    assert [word.text for word in words if word.protected] == ["{email}", "{phone}", "{card}"]
