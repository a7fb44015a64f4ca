"""Tell English from other languages by script and by function words."""

import re

from tgls.text.lexicon import STOP_WORDS, expand
from tgls.text.tables import word_set
from tgls.text.words import is_mark, split_words

# Common words of other languages in Latin script, less those that are also common in English.
_FOREIGN_WORDS = {
    "German": """der das und ist ich nicht ein eine einen mein meine meinen wie wo warum kann mit
        für von zu auf sie wir es sind haben habe wird dem den im ihr bitte wann welche gibt""",
    "Dutch": "het een ik niet hoe waar waarom mijn kan zijn voor wat je deze naar heb",
    "French": """le les des du est une je vous nous pas que qui quoi pourquoi où mon mes votre
        avec dans sur il elle ce cette quel quelle puis-je est-ce c'est j'ai ne au et à sont""",
    "Spanish": """el los las una qué cómo dónde cuál cuándo cuánto por para puedo mi está estoy
        del y muy pero tengo hay se su quiero de la en un""",
    "Portuguese": "não uma como onde meu minha você posso é são os em um da qual eu",
    "Italian": "che di non sono perché posso mio mia della gli è cosa si ho questo",
    "Swedish, Danish, Norwegian": "jag jeg och og är er inte ikke hur hvordan hvor att på det",
    "Polish": "jak jest nie się czy gdzie mogę moje dlaczego jestem na",
    "Turkish": "bir ve bu için nasıl nerede neden mı ne değil nedir",
    "Indonesian": "saya yang tidak bagaimana apa untuk ini itu dengan bisa cara",
    "Hindi": "hai hain kya kaise mera meri nahi mein ka ki ke ko kar aap mujhe kahan",
}
_FOREIGN = word_set(" ".join(_FOREIGN_WORDS.values()))
_WORD = re.compile(r"[a-z]++(?:['-][a-z]++)*+")
_ENGLISH = STOP_WORDS - word_set("a i me in an so do am was will no on as per via")


def is_english(text: str) -> bool:
    """False only on clear evidence, so that keywords and English with foreign names pass."""
    plain = text.lower().replace("’", "'")
    if plain.isascii() and _FOREIGN.isdisjoint(_WORD.findall(plain)):  # most text, and quickly
        return True
    words = split_words(text)
    latin = [word.text for word in words if not word.protected and not is_mark(word)]
    english = sum(expand(word)[0] in _ENGLISH for word in latin)

    # A capital inside the sentence marks a name, such as "La Paz", which is evidence of nothing.
    common = [word.lower() for word in latin[:1]] + [word for word in latin[1:] if word.islower()]
    foreign = sum(word.replace("’", "'") in _FOREIGN for word in common) + ("¿" in text)
    accented = sum(not word.replace("’", "").isascii() for word in common)
    if foreign and foreign + accented >= 2 and foreign + accented > 2 * english:
        return False
    if english:
        return True

    other_letters = sum(letter.isalpha() and not _is_latin(letter) for letter in text)
    return other_letters <= sum(map(len, latin)) / 2 and accented < 3


def _is_latin(letter: str) -> bool:
    return letter < "\u0250" or "\u1e00" <= letter <= "\u1eff"
