"""Formal wordings for casual ones. All are model-written; `tgls.style.rules` has the notation."""

# Sound wherever their context fits, so they are applied without asking a model.
OPENINGS = """
    oh my god, oh my gosh, oh man, oh well > - / STOP _ ,? ?WORD WORD
    oh, ah, aw, aww, eh, wow, geez, jeez, gosh, yo > - / STOP _ (?!is an? |was born ),? ?WORD WORD
    dude, bro, bruh > - / STOP _ (?!(?:is|was|has) (?!SUBJ |it |that )),? ?WORD WORD
    well, okay, hey, man, like, look, damn, girl, honey, hun, sweetie > - / STOP _ , WORD WORD
    well, okay, hey, man, damn > - / STOP _ (?:SUBJ|it|if|that|there|WH|first|maybe|then|my) WORD
    well, okay, hey > - / STOP _ the
    dude, bro, bruh, man, buddy, hun, huh, eh > - / , _ STOP
    dude, bro, bruh > - / !DET _ STOP
    hey, hi > hello / STOP _
    and, so > - / STOP _ ,? ?(?:SUBJ|it|if|there|WH|the|my|just|yes|no|now|then|VERB)
    and, so > - / STOP _ ,? ?AUX (?:SUBJ|it|there|DET|not|PLURAL)
    but > however , / STOP _ (?!for ),? ?WORD WORD
    plus > in addition , / STOP _ ,? ?(?:SUBJ|it|if|there|DET)
    anyway > in any case , / STOP _ ,? ?WORD
    yes > yes , / STOP _ (?!or)WORD
    no > no , / STOP _ (?:SUBJ|it is|it does|not|because|but|that is|there|the|my|your)
    also > also , / STOP _ (?:SUBJ|it|if|there|DET|VERB)
    honestly > honestly , / STOP _ (?!held )WORD
    personally > personally , / STOP _ (?!(?:ADJ|\\w+ed) (?!NONOUN ))WORD
    actually > actually , / STOP _ (?:SUBJ|it|there|DET)
    besides > besides , / STOP _ (?:SUBJ|it|there|if)(?! being)
    otherwise > otherwise , / STOP _ (?!(?:ADJ|\\w+ed) (?!NONOUN |luck ))WORD
    unfortunately > unfortunately , / STOP _ (?!for)WORD
    hopefully > hopefully , / STOP _ WORD
    however > however , / STOP _ if
    however > however , / STOP _ (?!(?:(?!AUX )WORD ){2,5},)(?:SUBJ|it|there|DET)
    first of all > first , / STOP _ ,? ?WORD
    in my opinion > in my opinion , / STOP _ WORD
    to be honest > to be honest , / STOP _ (?:SUBJ|it)
    if not > if not , / STOP _ (?:SUBJ|then|VERB)
    if so > if so , / STOP _ (?:SUBJ|then|VERB|WH)
    trust me > trust me , / STOP _ (?:SUBJ|it)
    i mean > - / STOP _ (?:, WORD|if|WH AUX|(?:SUBJ|it) (?:AUX|VERBS))
    hope > i hope / STOP _ (?:this|that|it|SUBJ|everything|DET)
    wish > i wish / STOP _ (?:SUBJ|it)
    guess > i suppose / STOP _ (?:SUBJ|it|that|not|so)
    sounds > it sounds / STOP _ (?:like|to me|as|ADJ)
    looks like > it appears that / STOP _ (?:SUBJ|it)
    looks > it looks / STOP _ (?:like|ADJ)
    seems > it seems / STOP _ (?:like|to me|as|that|ADJ)
    depends > it depends / STOP _
    makes sense > that makes sense / STOP _ BREAK
    not sure > i am not sure / STOP _
    pretty sure > i am fairly certain / STOP _
    glad > i am glad / STOP _ (?:SUBJ|to|it|that|DET)
    sorry > i am sorry , / STOP _ (?:but|i)
    sorry > i am sorry / STOP _
    do not know > i do not know / STOP _ !(?:\\S+ )*\\?
    just kidding > i am only joking / STOP _
    been there > i have been there / STOP _
    thanks a lot, thanks so much > thank you very much
    thanks > thank you / (?:BREAK|but|and|no|yes) _ !(?:to|BE|(?:MODAL )?(?:go|went) (?:to|out))
    congrats > congratulations
    no way > absolutely not / STOP _ BREAK
    hell no, heck no > absolutely not
    hell yes, heck yes > absolutely
    how come > why is it that / STOP _ WORD
"""

WORDINGS = """
    the hell, the heck, the fuck, the actual fuck > - / WH _ WORD
    wtf > what / _ (?:AUX)
    fucking, freaking, friggin, damn, goddamn > - / (?:DET|so|very|BE) _ (?:ADJ|PLURAL|ING|thing)
    as hell, as fuck, af > - / ADJ _ BREAK
    bullshit, bs > nonsense / (?:BE|DET|of|such|total) _ BREAK
    pissed off, pissed > angry / (?:BE|ADV|get|gets|got) _
    shitty, crappy, lousy > terrible
    sucks > is terrible / (?:it|that|this|life|which|he|she) _ (?:BREAK|that|when|but|to)
    really sucks > is truly terrible / (?:it|that|this|life|which) _ (?:BREAK|that|when|but|to)
    screwed up, fucked up, messed up > made a mistake / SUBJ _ (?:BREAK|and|but)
    you guys > you
    guy > man / !(?:family|bad|good|fall|STOP) _ !(?:wires?|ropes?)
    guys > men / !(?:,|hey|hello|hi|you|thanks|bad|good) _ !,
    dude > man / DET (?:ADJ )?_
    dudes > men
    chick > woman / (?:this|that|ADJ) _ (?:who|that|i|AUX)
    gals > women
    kid > child / (?:DET|ADJ|little) _
    kids > children
    mom, mommy, momma > mother
    mum > mother / DET _
    moms > mothers
    mom's > mother's
    dad, daddy > father / !sugar _
    dads > fathers
    dad's > father's
    grandma > grandmother
    grandpa > grandfather
    hubby > husband
    buddy, pal > friend / DET _
    buddies > friends
    folks > people / !(?:my|your|his|her) _
    cops > police officers
    cop > police officer / DET _
    pic > picture
    pics > pictures
    info > information
    tv > television
    bucks > dollars / (?:\\d+|few|hundred|thousand|million) _
    meds > medication
    convo > conversation
    fav, fave > favorite
    boobs, tits > breasts
    legit > legitimate / (?:BE|ADV|a) _ (?:BREAK|WORD BREAK)
    awesome > wonderful
    weird > strange
    dumb > foolish / (?:BE|ADV|a) _ (?:BREAK|question|idea|thing|to)
    stupid > foolish
    creepy > unsettling
    scared > afraid / (?:BE|ADV) _ (?:BREAK|of|to(?! death)|that)
    mad > angry / (?:BE|ADV|get|gets|got|OBJ) _ (?:BREAK|at|when|if|because|and|but)
    sexy > attractive / (?:he|she|they) BE (?:ADV )?_ (?:BREAK|and|but)
    hot > attractive / (?:he|she) BE (?:ADV )?_ (?!HEAT )(?:BREAK|and|but)
    hot, sexy, cute > attractive / _ (?:guys?|girls?|chicks?|man|men|woman|women)
    smart > intelligent / (?:SUBJ) BE (?:ADV )?_
    dump > leave / _ (?:him|her NONOUN)
    dumped > left / _ (?:him|her NONOUN|me|you)
    hang out > spend time / _ (?:with|together)
    hanging out > spending time / _ (?:with|together)
    freak out > panic
    freaking out > panicking / BE _
    kidding > joking / (?:BE|ADV) _ !OBJ
    figure out > determine / _ (?:WH|if|whether)
    find out > discover / _ (?:WH|that)
    found out > discovered / _ (?:WH|that|SUBJ)
    stuff > things / (?:and|other|some|of|do|doing|ADJ) _ (?:BREAK|like|and|with|to)
    have got to > have to / _ !(?:DET|OBJ|LABEL)
    has got to > has to / _ !(?:DET|OBJ|LABEL)
    got to > have to / (?:you) _ (?:be|do|let|tell|make|give|ask|love)
    have got > have / _ (?:a|an|no|some|nothing)
    has got > has / _ (?:a|an|no|some|nothing)
    get > become / _ (?:ADV )?STATE NONOUN
    gets > becomes / _ (?:ADV )?STATE NONOUN
    got > became / _ (?:ADV )?STATE NONOUN
    get > find / (?:STOP|should|to|go) _ (?:a new|another|a job|a hobby|someone)
    get it > understand / (?:i|not) _ BREAK
    go ahead and > - / (?:STOP|should|just|then) _ VERB
    try and > try to / _ VERB
    i guess > i suppose
    i think > i believe / !(?:when|WH|if|time) _ (?:SUBJ|it|that|there|the|your|this|PLURAL)
    i bet > i am sure / _ (?:SUBJ|it|that)(?! (?:all )?on )
    i would say > i would say that / _ (?:SUBJ|it is)
    like > as though / (?:sounds|seems|feel|feels) _ SUBJ
    maybe > perhaps / !(?:a|or) _
    a lot > much / _ (?:more|better|less|worse|easier|older|younger|harder)
    lots of, tons of, a ton of, loads of > many / !MEASURED _ (?:ADJ |other )?PLURAL
    a lot of, a bunch of > many / !(?:quite|such) _ (?:ADJ |other )?PLURAL
    lots of, tons of, a ton of, loads of > a great deal of / !MEASURED _ MASS
    a lot of > a great deal of / !(?:quite|such) _ MASS
    a lot > a great deal / (?:OBJ|means|learned|changed) _ BREAK
    a little bit, a bit, kind of, sort of > somewhat / LINK _ ADJ (?:BREAK|PREP|and|but|that)
    way > far / (?:BE|SUBJ|it) _ (?:too|more|better|worse|less)
    really really, very very, so so > very / _ ADJ
    really, real, super > very / (?:LINK|a|get|gets|him|her|me) _ (?!ABSOLUTE )ADJ
    so > very / (?:SUBJ|it|that|this) BE _ (?!much|great|dead|over)ADJ STOP
    so much > very much / (?:you|him|her|it|them) _ STOP
    pretty much > essentially / _ WORD
    pretty > quite / (?:BE|a|feel|looks|sounds|seems) _ (?!much|young)ADJ
    totally > completely
    really > - / not _ (?:know|matter|think|understand|sure|need|have)
    really > truly / (?:SUBJ|AUX) _ (?:loves?|cares?|wants?|believe|hope|feels?)
    just > - / (?:BREAK|should|then|(?!FAIR )\\S+ and|so|to|would|can|you|or) _ (?!AMBIGUOUS )VERB
    just > simply / (?:SUBJ|it) _ (?:do not|does not|cannot|wants?|needs?|have to|has to|means)
    just > only / BE _ (?:a friend|friends|a game|a joke|joking|my opinion)
    too > as well / (?:OBJ|that) ,? ?_ STOP
    though > , however / (?:OBJ|ADJ|that|know) ,? ?_ STOP
    till > until / !(?:DET|to|glacial) _ !(?:the |their )?(?:soil|land|fields?|earth)
    but > , but / WORD WORD WORD _ (?:SUBJ|it AUX|if|that is|there AUX|do not)
    so > , so / WORD WORD (?!think|hope|do|did|said|say|if|or|and)WORD _ (?:i|it is|do not|WH)
    then > , then / STOP if (?:WORD ){2,}(?<!and )(?<!but )_ (?:SUBJ|it|VERB|WH|yes|there)
"""

# The rest are right in some sentences only, so search proposes them and the models decide.
CONFUSIONS = """
    its > it is
    your > you are / _ (?:ADJ|ING|ADV)
    were > we are / (?:BREAK|and|but|think|that) _ (?:ADV|ING|ADJ)
    there > they are | their / _ (?:ING|not|own|PLURAL)
    to > too / _ (?:ADJ|many|BREAK)
    then > than / (?:\\w+er) _
    loose > lose / (?:to|MODAL|not|SUBJ) _
"""

CHOICES = """
    is > are / there _ (?:many|PLURAL)
    believe > believe that / SUBJ (?:do not )?_ (?:SUBJ|it is|there)
    hope > hope that / SUBJ _ (?:SUBJ|it)
    sure > sure that | certain that / (?:BE|make|not) _ (?:SUBJ|it|there)
    know > know that / _ (?:SUBJ|it is|there) (?:AUX|VERBS)
    really > truly | very | - / !BREAK _ WORD
    just > simply | only | - / !(?:BE|FAIR and) _ (?!AMBIGUOUS )VERB
    just > simply | only / BE _ (?:DET|PREP)
    so > very / !far _ ADJ
    pretty > quite | rather | fairly / _ (?:ADJ|\\w+ly)
    kind of, sort of > somewhat / !(?:DET|what|which) _
    literally > - / _ WORD
    like > such as / (?:PLURAL|,) _
    like > as though | as if / _ SUBJ
    a lot of > many | much | a great deal of
    lots of > many | much | a great deal of / !MEASURED _
    a lot > often | a great deal | very much
    a bit, a little bit > somewhat | slightly
    a couple of > a few
    big > large / _ !(?:brother|sister|deal|day|fan|time|bang|picture)
    huge > enormous
    tiny > very small
    great > excellent | wonderful / (?:BE|a|ADV) _
    cool > fine | impressive | interesting / (?:BE|ADV) _ (?:BREAK|with|that|to)
    nice > pleasant | kind
    cute > attractive | charming
    hot > attractive / (?:BE|ADV) _ !HEAT
    funny > amusing
    crazy > irrational | absurd
    bad > poor / _ WORD
    hard > difficult / (?:BE|ADV|a) _
    tough > difficult / (?:BE|ADV|a) _
    okay > acceptable | fine / (?:BE|ADV) _
    stuff > things | material
    get > obtain | receive / _ (?:DET|PLURAL)
    get > become / _ (?:ADV )?ADJ (?:BREAK|PREP|and|but|WH|if)
    gets > receives / _ (?:DET|PLURAL)
    got > received / _ (?:DET|PLURAL)
    getting > becoming / _ (?:ADV )?ADJ (?:BREAK|PREP|and|but|WH|if)
    think > believe / _ (?:SUBJ|it|that|the|there)
    want to > would like to | wish to / (?:i|you|we) _
    have to > must / (?:i|you|we|they) _ VERB
    are going to, is going to, am going to > will / _ VERB
    buy > purchase
    bought > purchased
    keep > continue / _ ING
    start > begin
    started > began / SUBJ _
    talk > speak / _ (?:to|with)
    talk about > discuss
    talking about > discussing
    go back > return
    come back > return
    came back > returned
    put up with > tolerate
    make sure > ensure
    find out > discover | learn
    figure out > determine
    check out > look at
    show up > arrive | appear
    mess up, screw up > ruin
    crap, shit > nonsense | things / (?:DET|of) _
    sucks > is unfortunate | is terrible
    somebody > someone
    anybody > anyone
    everybody > everyone
    is like > is similar to / _ DET
    all the time > constantly
    right now > at the moment | currently
    these days > currently
"""
