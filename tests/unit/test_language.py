import pytest

from tgls.text.language import is_english


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Escrow?",
        "no no no",
        "password reset link expired",
        "flights Los Angeles La Paz",
        "Is 抹茶 still served at Café Zoë? 🍵",
        "What does je ne sais quoi mean?",
        "How do you say спасибо in Polish?",
    ],
)
def test_english_and_doubtful_text_passes(text):
    assert is_english(text)


@pytest.mark.parametrize(
    "text",
    [
        "Wo kann ich mein Fahrrad reparieren lassen?",
        "Comment puis-je changer mon mot de passe ?",
        "¿Dónde puedo comprar un billete?",
        "Onde posso trocar a minha senha?",
        "Hoe kan ik mijn wachtwoord wijzigen?",
        "मैं अपना पासवर्ड कैसे बदलूँ?",
        "Mera card kaam nahi kar raha hai",
        "Как сбросить пароль в Gmail?",
        "如何重置密码？",
    ],
)
def test_other_languages_are_told_apart(text):
    assert not is_english(text)
