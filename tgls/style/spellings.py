"""Chat spellings, contractions and noise: what is never formal. All are model-written.

`tgls.style.rules` describes the notation. The first rule that fits a place is applied.
"""

_NEGATIVES = "do does did is are was were have has had could should would must need"
_SHORT_FORMS = {verb: f"{verb}n't" for verb in _NEGATIVES.split()} | {
    "can": "can't",
    "will": "won't",
}
_SUBJECTS = "i you he she it we they there that this"
_INVERTED = {subject: subject for subject in _SUBJECTS.split()} | {"u": "you"}

# "Don't you know?" is "Do you not know?". Elsewhere the "not" stays behind its verb.
_QUESTIONS = "".join(
    f"{spelt} {typed} > {verb} {subject} not / (?:BREAK|WH|so|but|and) _ !ORDER\n"
    for verb, short in _SHORT_FORMS.items()
    for spelt in (short, short.replace("'", ""))
    for typed, subject in _INVERTED.items()
)
_STATEMENTS = "".join(f"{verb}n't, {verb}nt > {verb} not\n" for verb in _NEGATIVES.split())

_HAS_OR_IS = "".join(
    f"""
    {host}'s{bare} > {host} has / _ (?:ADV )?(?:PERFECT|(?:DONE|\\w+ed) (?:DET|OBJ|PLURAL))
    {host}'s{bare} > {host} does / _ (?:he|she|it) (?:want|mean|think|need|say|do) BREAK
    {host}'s{bare} > {host} is
    """
    for host, bare in (
        *((host, f", {host}s") for host in ("he", "she", "that", "there", "what", "who", "where")),
        *((host, "") for host in ("it", "here", "how", "when", "why")),
    )
)
_HAD_OR_WOULD = "".join(
    f"""
    {host}'d > {host} had / _ (?:ADV )?(?:better|(?!come|become)DONE|\\w+[^e]ed)
    {host}'d > {host} would
    {host}'ll > {host} will
    """
    for host in ("i", "you", "he", "she", "it", "we", "they", "that", "there", "who")
)
_HAVE = "".join(
    f"""
    {verb}'ve, {verb}ve, {verb}a > {verb} have
    {verb} of > {verb} have / (?:SUBJ|it|u|that) _ (?:DONE|\\w+ed)
    """
    for verb in ("could", "should", "would", "must", "might")
)
_DROPPED_G = "".join(
    f"{word[:-1]} > {word}\n"
    for word in """
        going doing being getting having looking talking trying saying thinking coming making
        telling asking feeling playing taking waiting working living loving hanging kidding joking
        cheating dating lying messing sleeping watching nothing something anything everything
        fucking freaking
    """.split()  # noqa: SIM905
)

CHAT = """
    ur self, your self > yourself / _ (?:BREAK|and|PREP|if|WH)
    u > you / !(?:vitamin|letter|the|a) _ !(?:turns?|-|bolt|shaped?|is|denotes|equals|=)
    u > you / !(?:vitamin|letter|(?:the|an?)(?: WORD)?) _ is
    ya > you / WORD _
    ya > yes / BREAK _ !(?:know|think|see)
    ya, yu, yuh > you
    u're, ure, youre, you're > you are
    u'll, youll > you will
    u've, youve, you've > you have
    u'd, youd > you would
    ur > you are / _ (?:a(?! /)|an|the|not|so|too|PREP|gonna|going to|welcome BREAK|here|there)
    ur > you are / OPEN _ (?:DET|(?!only|very)ADV|over|out|ING (?:PREP|DET|OBJ|ADJ|BREAK)|ADJ BREAK)
    ur > you are / OPEN _ ADJ (?:PREP|and|but|then|or|that|if|enough|SUBJ)
    ur, yur, yer > your / _ !(?:is|was|has|had)
    urs > yours
    urself > yourself
    r > are / (?:SUBJ|u|WH|there|PLURAL) _ !(?:/|is|are|=)
    r > are / _ (?:you|u|they|we|ya|here|not|ING|ADJ)
    y > why / (?:BREAK|know|is|so|but|(?<!x )and) _ AUX (?!NUMBER |ADJ BREAK )\\S+
    y > why / (?:BREAK|know|is|so|but|and) _ (?:not|SUBJ|u|r|dont|don't)
    b > be / (?:MODAL|to|just|not|dont|don't|wanna|gonna) _ (?:ADJ|DET|PREP|ING|ADV|\\w+ed|\\w+self)
    c > see / (?:MODAL|to|and|i) _ (?:OBJ|u|WH|if)
    nd > and / WORD _ WORD
    n > and / (?!for |of )WORD _ (?:SUBJ|u|VERB|then|if)
    & > and / !(?:[a-z]) _ (?:SUBJ|u|VERB|DET|ADJ|then|if|it|not)
    2 > to / (?:want|wants|need|needs|try|trying|going|how|able|supposed) _ (?:BARE|b)
    2 > to / (?:talk|listen|talking|up|happened) _ (?:OBJ|u)
    2 > to / (?:have|has|got|used|OBJ|u|WH) _ (?:be|b|do|know|tell|see|have|find|say)
    4 > for / (?!LABEL )WORD _ (?:me|him|them|u|you|sure|ur|your|a while|us BREAK)
    b4 > before
    2day > today
    2morrow, 2moro, tmrw, tomoro > tomorrow
    2nite, tonite > tonight
    gr8 > great
    l8r > later
    some1, sum1, sumone > someone
    any1, ne1 > anyone
    every1 > everyone
    no1, noone > no one
    4ever, 4eva > forever
    w / o > without
    w / > with
    b / c, bcuz, bcoz, becuz, becoz, bcos, cuz, coz, ' cause, becuase, beacuse > because
    cause, cos, bc > because / !(?:DET|to|MODAL|not|ADJ|CAUSE) _ SUBJ (?:AUX|VERBS|ADV|\\w+n'?t)
    cause, cos, bc > because / !(?:DET|to|MODAL|not|CAUSE) _ (?:u|it's|if|im|i|i'm|he|she)
    cause > because / (?:BREAK|just) _ (?:it|that|there|its)
    pls, plz, plez > please
    thx, thanx, thnx, tnx > thanks
    ty > thank you / BREAK _ (?:BREAK|for|so)
    ppl > people
    abt > about
    bout > about / (?:WH|VERBS|ING|OBJ|all|know) _
    tho > though
    thou > though / !(?:than|\\d+) _ !(?:shalt|art|hast)
    altho > although
    thru > through
    til, ' til > until / !STOP _
    wat, wut, wht > what
    wats, wuts > what is
    wen > when
    wit > with / (?:VERBS|ING|BE|up|out|love) _ (?:OBJ|u|ur|my|your|his)
    wid, wif > with
    dat > that
    dis > this / !(?:to|not|MODAL|DET|SUBJ) _
    da > the / (?:PREP|BE|VERBS) _ (?!vinci|capo)WORD
    tha, teh > the / _ WORD
    dem, ' em > them / !DET _
    em > them / VERBS _
    wuz > was
    iz > is
    jus, juss, jst > just
    kno, knw > know
    luv > love
    luvs > loves
    gud > good
    wud > would
    cud > could / !(?:the|its|their|chews?) _
    shud > should
    hav > have
    nite > night
    gurl > girl
    gurls > girls
    sumthing, sumthin, smth > something
    prob, probs > probably / (?:MODAL|BE|SUBJ) _
    prolly, probly > probably
    def > definitely / (?:MODAL|BE|SUBJ) _
    rly, realy > really
    srsly > seriously
    sry > sorry
    bf, b / f, boy friend > boyfriend
    gf, g / f, girl friend > girlfriend
    bfs > boyfriends
    gfs > girlfriends
    bday, b-day > birthday
    yr > year / \\d+ _
    yrs > years
    hrs > hours
    mins > minutes
    idk, i dunno, i duno > i do not know
    dunno, duno > i do not know / BREAK _
    dunno, duno > do not know
    idc > i do not care
    ikr > i know
    imo, imho > in my opinion ,  / STOP _ WORD
    imo, imho > in my opinion
    tbh > to be honest , / STOP _ WORD
    tbh > to be honest
    btw > by the way , / STOP _ WORD
    btw > by the way
    fyi > for your information , / STOP _ WORD
    fyi > for your information
    afaik > as far as i know
    iirc > if i recall correctly
    asap > as soon as possible
    irl > in real life
    rn > right now / !DET _ BREAK
    nvm > never mind
    jk, j / k > i am joking / BREAK _ BREAK
    np > no problem / BREAK _ BREAK
    gonna, gunna, gona > going to
    wanna > want a / _ (?:job|new)
    wanna > wants to / OPEN (?:he|she|who) _
    wanna > do you want to / STOP _ (?:\\S+ )*\\?
    wanna, wana > want to
    gotta > have a / _ (?:new|good|big|question|problem|job)
    gotta > i have to / STOP _ (?:go|run|say|admit)
    gotta > you have to / STOP _
    gotta > to / (?:have|has) _
    gotta > has to / (?:he|she|it) _
    gotta > have to
    hafta > have to
    tryna > trying to
    kinda > kind of
    sorta > sort of
    outta > out of
    lotta > lot of
    alot > a lot
    lemme > let me
    gimme > give me
    c'mon, cmon > come on
    imma, i'ma > i am going to
    y'all, yall, ya'll > you all
    yeah, yea, yep, yup, yeh, yah > yes
    nope, nah, naw > no
    ok, okey > okay
    alright > all right
    anyways > anyway
    atleast > at least
    aswell > as well
    eachother > each other
    infront > in front
    my self > myself
    him self > himself
    some one > someone
    definately, definitly, defiantely > definitely
    seperate > separate
    recieve > receive
    beleive, belive > believe
    wierd > weird
    freind > friend
    freinds > friends
    thier > their
    untill > until
    truely > truly
    wich > which
    becasue, becouse > because
    realtionship, relashionship > relationship
    tommorow, tomorow > tomorrow
    probaly, probally > probably
    diffrent > different
    rember > remember
"""

CONTRACTIONS = f"""
    aren't i, arent i > am i not
    {_QUESTIONS}
    don't you, dont you, don't u, dont u > do not / BREAK _ ORDER
    don't, dont > does not / (?:BREAK|but|because|if) (?:he|she) _
    {_STATEMENTS}
    dosent, dosen't, doesent, dosnt > does not
    can't, cant > cannot
    won't > will not
    wont > will not / !(?:BE|DET) _
    ain't got no, aint got no > do not have any / (?:i|you|we|they) _
    ain't, aint > have not / (?:i|you|we|they) _ (?:PERFECT|seen|heard)
    ain't, aint > has not / WORD _ (?:PERFECT|seen|heard)
    ain't, aint > am not / i _
    ain't, aint > are not / (?:you|we|they|PLURAL) _
    ain't, aint > is not / WORD _
    i'm, im > i am
    i've, ive > i have
    ill > i will / (?:BREAK|and|but|then|so|think|maybe) _ (?:ADV )?(?!will)VERB
    id > i would / (?:BREAK|and|but|then|so|think) _ (?:rather|say|like|love|be|go|have|never)
    we're > we are
    they're, theyre > they are
    we've, weve > we have
    they've, theyve > they have
    theyll > they will
    what're > what are
    where'd > where did
    how'd > how did
    why'd > why did
    let's > let us
    lets > let us / (?:BREAK|so|but|now) _ (?:just|not|VERB)
    he's, hes > he has / _ (?:ADV )?left (?:BREAK|already|for)
    she's, shes > she has / _ (?:ADV )?left (?:BREAK|already|for)
    it's > its / _ (?:own|main)
    it's > its / STOP (?:in|on|with|despite) _
    {_HAS_OR_IS}
    {_HAD_OR_WOULD}
    {_HAVE}
    its > it has / _ (?:been|got|gone)
    its > it is / _ (?:a|an|the|not|because|gonna|going to|kind of|DET|OBJ|WH)
    its > it is / OPEN _ (?:(?!only|very|all)ADV|PREP|up|over BREAK|called|time to|worth)
    its > it is / OPEN _ (?:only|very|all) (?:DET|PREP|ADJ (?:BREAK|PREP|that))
    its > it is / (?:WORD) _ (?:just|so|too|really|probably|never(?! ending)|always)
    its > it is / OPEN _ (?:ADJ|ING|better) (?:BREAK|PREP|DET|OBJ|SUBJ|WH|that|if|and|but|because)
    your > you are / !(?:for|of) _ not
    your > you are / _ (?:a(?! /)|an|the|so(?! called)|too|with|gonna|going to)
    your > you are / OPEN _ (?:in(?! tray| box| laws?)|being(?! t?here| able)|ADJ BREAK)
    your > you are / OPEN _ (?:looking|talking|doing|trying|getting|having) (?:PREP|DET|OBJ)
    their > there / _ (?:is|are|was|were)
    to > too / (?:BE|way|not|ADV) _ (?:much|young|old|late|many|hard|short|bad) (?:BREAK|PREP)
    then > than / (?:more|less|rather|other|older|younger|worse) _ (?:DET|OBJ|SUBJ|\\d+)
    {_DROPPED_G}
"""

_NOISE = "lol, lolz, lmao, lmfao, rofl, haha, hehe, ha ha, smh, omg, omfg, ugh, hmm"

NOISE = f"""
    {_NOISE} > . / WORD WORD _ (?:SUBJ|u|it|that|im|i'm|it's|its) WORD
    {_NOISE} > - / !(?:does|word|say|saying|a) _
    hm, um, uh > - / BREAK _
    xd > - / _ STOP
"""
