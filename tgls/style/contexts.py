"""The word classes that a rule's context may name. Each is a pattern over lower-case words."""


def _any(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


_VERBS = """
    accept act add admit agree answer apologize ask avoid be beat become believe break bring buy
    call care change chat cheat check choose come cook cry date deal decide die do drink drive dump
    eat end enjoy explain fall feel fight figure find fix flirt follow forget forgive get give go
    grow handle hang happen hate have hear help hide hit hold hope hurt ignore join keep kill kiss
    know laugh learn leave let lie like listen live look lose love make marry mean meet miss move
    need open pay pick play post pretend put read realize relax remember respect run say see send
    share show sit sleep smile sound speak spend start stay stop suggest take talk teach tell thank
    think throw touch treat trust try turn understand use wait walk want wash watch wear win wish
    wonder work worry write
"""
_ADJECTIVES = r"""
    able afraid alone amazing angry annoying attractive awesome awful awkward bad beautiful big
    bored boring brave busy careful cheap clear close cold common confused confusing cool correct
    crazy creepy cute dangerous dead deep different difficult dumb early easy excited expensive far
    fast fat fine friendly fun funny glad good great gross handsome happy hard healthy helpful high
    honest horrible hot huge important impossible interested interesting jealous kind large late
    lazy lonely long low lucky mad married mature mean much nervous new nice normal obvious okay old
    poor possible pretty proud quick ready real rich right romantic rude sad safe scared scary
    selfish serious sexy short shy sick silly simple single slow small smart sorry special strange
    strong stupid sure sweet tall terrible tired true ugly unpleasant upset weird well worried
    wrong young \w{3,}(?:ful|ous|ive|able|less)
"""
_PARTICIPLES = r"""
    been got gotten had done gone made taken given seen said told found become come known lost
    changed happened started tried played cheated asked left eaten written spoken broken forgotten
"""
_NUMBERS = r"""
    \S*\d\S* one two three four five six seven eight nine ten eleven twelve \w+teen half few several
    many (?:twen|thir|for|fif|six|seven|eigh|nine)ty\S* hundred thousand million billion
"""

CLASSES = {
    "STOP": r"[.?!]",  # The start and the end of a text count as one too.
    "BREAK": r"[.?!,;:()]",
    # What may stand before the subject of a clause.
    "OPEN": _any(r"""
        [.?!,;:(] and but or so because cause cuz if when then that since unless though until think
        believe know guess hope sure say said like maybe perhaps yes no well now why lol
    """),
    "WORD": r"[a-z][\w'-]*",
    "SUBJ": _any("i you he she we they"),
    "OBJ": _any("me you him her it us them"),
    "DET": _any("a an the my your his her our their this that some any"),
    "BE": _any("am is are was were be been being"),
    "MODAL": _any("can cannot could should would will might must may"),
    "AUX": _any("""
        am is are was were do does did have has had can cannot could should would will might must
    """),
    "WH": _any("what why how who where when"),
    "PREP": _any("to for with about at on in of from by like without"),
    "ADV": _any("not so very too really just still always never already also probably only all"),
    "VERB": _any(_VERBS),
    "BARE": _any("""
        ask be become believe do find forget get give go have hear keep know learn let lose make
        meet say see send speak tell think understand
    """),  # verbs that are never nouns
    "VERBS": _any(_VERBS) + "(?:e?s|e?d)?",
    "ADJ": _any(_ADJECTIVES),
    "ABSOLUTE": _any("""
        able dead married okay ready possible interested real true right single great amazing
        awesome impossible fine
    """),  # adjectives that "very" does not suit
    "STATE": _any("angry mad bored jealous upset pregnant nervous older tired sick easier"),
    "LINK": _any("am is are was were be been being feel feels seems sounds look looks"),
    "MASS": _any("money time work fun trouble attention love pain effort"),
    # After these, "just" may mean "exactly" or "a moment ago".
    "AMBIGUOUS": r"(?:like|do not|have|read|put|hit|come|work|love|break even)",
    "CAUSE": _any("good main root lost noble worthy common probable leading"),  # before the noun
    "FAIR": _any("fair true free right equal honest"),  # as in "fair and just"
    # "Don't you dare" asks nothing, unless a question mark follows.
    "ORDER": r"(?:dare|(?:ever|worry|forget)(?! [^.?!]*\?))",
    "PERFECT": _any("been got gotten had become died happened arrived"),  # never passive
    # What shows that the word before it describes no noun: "got sick again", but "got sick pay".
    "NONOUN": _any(r"""
        [^\w\s]\S* i you he she we they it a an the my your his her our their this that some all
        to for with about at on in of from by like without over after before during as than until
        and but or so if because since though when while what how then now again too enough every
        last today yesterday once twice sometimes often right just very fast \w+ly \w{3,}ing
    """),
    "NUMBER": _any(_NUMBERS),
    # After these, "tons", "lots" and "loads" are meant literally.
    "MEASURED": _any(f"{_NUMBERS} the quite such metric parking vacant heavy weighs? carrie[sd]"),
    # After these, a digit is a number.
    "LABEL": _any("""
        the these those my your of to number page chapter section step grade level room size version
    """),
    "HEAT": r"(?:\S+ )*(?:fever\w*|temperature|sweat\w*|thirsty|tired|cold|weather|touch)",
    "DONE": _any(_PARTICIPLES),
    "ING": r"(?!\w*thing\b|morning|evening|wedding|during)[a-z]{2,}ing",
    "PLURAL": r"(?:(?!\w*(?:ss|us|is)\b|news|his|yours)[a-z]{3,}s|people|men|women|children)",
}
