"""The ways in which people state the facts of the default slots, in English and Chinese."""

import re
from typing import NamedTuple

from memgrpc.services.profile.config import Slot

# Words for what a value may be. The first group of each set is the one that is wanted, and the
# nearest word, by the embedder, decides.
OCCUPATION = {
    "title": "teacher nurse doctor lawyer engineer programmer accountant manager chef waiter cashier driver mechanic "
    "farmer artist writer musician designer scientist librarian salesman plumber soldier pilot therapist professor "
    "firefighter hairdresser consultant clerk carpenter photographer actor researcher analyst assistant officer worker employee owner",
    "": "fan person guy girl woman man kid mom dad parent mess bit lover addict nerd beginner vegan christian introvert "
    "night-owl loser idiot cat dog friend student child believer expert hurry genius member adult loner",
}
PLACES = {
    "location": "Texas California Florida Ohio Alaska Georgia Colorado Virginia Oregon Michigan New-York Chicago Boston "
    "Seattle Nashville Canada Mexico Brazil England London France Paris Germany Italy Spain India China Japan Australia Kenya",
    "": "bed school class college love trouble pain town city country house home office kitchen car hospital band "
    "business sales shape charge debt winter summer morning english general life army sports music church prison",
}
INTERESTS = {
    "foods": "food pizza sushi chocolate coffee tea cheese vegetables steak fruit cake pasta wine spicy-food",
    "music": "music jazz rock-band singer songs rap guitar concerts Beatles",
    "movies": "movies films tv-shows anime comedies Star-Wars",
    "books": "books reading novels poetry comics Harry-Potter",
    "sports": "sports football basketball running swimming tennis skiing yoga hiking cycling",
    "hobbies": "hobbies painting gardening video-games travelling cooking dogs cats dancing shopping knitting nature",
    "": "idea answer help suggestion advice enthusiasm sound way plan explanation attitude",
}

_ADVERBS = (
    r"(?:(?:really|also|just|currently|now|still|actually|recently|finally|absolutely|totally|mostly|usually|do"
    r"|always|definitely|simply|only|already|often|so|even|both|happily|very much|truly|personally) ){0,8}"
)
_SUBJECT = rf"\b(?:i|we) {_ADVERBS}"
_BE = rf"\b(?:i {_ADVERBS}am|we are|(?:i|we) have {_ADVERBS}been) {_ADVERBS}"
_MY = r"\b(?:my|our) "
_VALUE = r"(?P<value>.+)"
_NUMBER = r"(?:\d+|an?|one|two|three|four|five|six|seven|eight|nine|ten|twin)"
_CHILD = r"(?:step ?)?(?:kids?|kiddos|child(?:ren)?|sons?|daughters?|boys?|girls?|bab(?:y|ies)|twins|triplets|toddlers?|teenagers?)\b"
_ADJECTIVES = r"(?:(?!about|for|with|of|to|on|in|at|the|my|your|who|that)[\w-]+ ){0,3}?"
_SCHOOL = r"(?:[\w.&'-]+ ){0,3}?(?:school|college|university|academy|institute)\b(?: of(?: [\w.-]+){1,2})?"
_DEGREE = r"(?:bachelor|master|associate|doctorate|phd|ph\.d|mba|bsc|msc|degree|diploma)(?:'?s)?\b"
_LIKE = r"(?:love|like|enjoy|adore|prefer)"
_FOND = r"(?:into|a (?:big |huge )?fan of|fond of|obsessed with|passionate about|interested in|addicted to)"
# "I took my son to school" shows that there is a son; "I think my son left" is only about him.
_DOING_WITH = rf"(?:{_SUBJECT}(?!think|know|heard?|guess|bet|believe|feel|say|said|told|wonder|do not|did not|have no|never|would|want|am sure)(?:\w+ ){{1,6}}?|\bwith )"
_NAME = r"(?-i:[A-Z][a-z]+(?: [A-Z][a-z]+)?)"
_NATIONALITY = r"(?:\w{2,}(?:ish|ese|ican|nian|lian|sian|rian|dian|gian|tian)|French|Dutch|German|Greek|Swiss|Czech|Thai|Korean|Cuban|Kenyan|Chilean|Pakistani|Israeli|Iraqi|Saudi|Filipino|Welsh)\b"
_NOT_NAMES = r"(?:Catholic|Muslim|Hindu|Buddhist|Mormon|Black|White|Sorry|Fine|Good|Okay|Back|Here|Done|Ready|Tired|Hungry|Happy|Sad|Lost|Sure|Confused)\b"
_CLAUSE = r"(?P<value>[^，。！,]+)"


class Pattern(NamedTuple):
    slot: Slot
    regex: re.Pattern[str]
    replaces: bool
    kinds: dict[str, str] | None  # if set, these say which sub-topic the value belongs in, if any
    template: str


def _patterns(
    slot: str,
    *forms: str,
    adds: bool = False,
    kinds: dict[str, str] | None = None,
    template: str = "{}",
) -> list[Pattern]:
    return [
        Pattern(Slot(*slot.split("/")), re.compile(f, re.IGNORECASE), not adds, kinds, template)
        for f in forms
    ]


PATTERNS = [
    *_patterns(
        "basic_info/name",
        rf"(?:{_MY}name is|{_SUBJECT}go by) (?!(?:not|on|in|at|an?|the|so|too|very|hard|wrong|also|still|bus|car|train|(?-i:[a-z]{{4,}}(?:ed|ing|ly)))\b)(?P<value>[^\W\d][\w'-]*(?-i: [A-Z][\w'-]+)*)",
        rf"(?:^|you can |please |just )call me (?P<value>{_NAME})(?=$|,| and | please)",
        rf"(?:^|(?:hi|hello|hey)\W+(?:there\W+)?)i am (?!{_NATIONALITY}|{_NOT_NAMES})(?P<value>{_NAME})(?=$|,| and )",
        r"我(?:叫|的名字[是叫])(?P<value>[^，。！,]{1,8})",
    ),
    *_patterns(
        "basic_info/nationality",
        rf"{_BE}(?!Christian|Julian|Jewish|vegetarian)(?=(?-i:[A-Z]))(?P<value>{_NATIONALITY})(?=$|,| and )",
    ),
    *_patterns(
        "contact_info/address", rf"{_MY}(?:home |street )?address is (?P<value>\d[\w ,.'-]+\w)"
    ),
    *_patterns(
        "basic_info/age",
        rf"{_BE}(?:an? )?(?P<value>\d{{1,3}})(?:[ -](?:years?|yrs?)[ -]old|(?=$|,| and ))",
        rf"{_SUBJECT}turned (?P<value>\d{{1,3}})\b",
        r"我(?:今年)?(?P<value>[\d一二三四五六七八九十]+)岁",
    ),
    *_patterns(
        "basic_info/gender",
        rf"{_BE}(?:an? )?(?:\d+[ -]years?[ -]old )?(?P<value>woman|man|female|male|non-?binary)(?=$|,| and )",
    ),
    *_patterns(
        "basic_info/birth_date",
        rf"(?:{_MY}birthday is(?: on| in)?|\bi was born (?:on|in(?= \d))) (?P<value>(?:the )?(?:\d|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[\w ,./-]*)",
    ),
    *_patterns(
        "basic_info/language_spoken",
        rf"(?:{_SUBJECT}(?:can )?speak|{_BE}fluent in) (?!to|with|for|up|at){_VALUE}",
        r"我会[讲说](?P<value>\w+[语文])",
        adds=True,
    ),
    *_patterns(
        "contact_info/email",
        rf"(?:{_MY}e-?mail(?: address)? is |我的邮箱是)(?P<value>[\w.+-]+@[\w.-]+\w)",
    ),
    *_patterns(
        "contact_info/phone",
        rf"(?:{_MY}(?:new )?(?:phone|mobile|cell)(?: number)? is |我的(?:电话|手机)(?:号码?)?是)(?P<value>[+(\d][\d ().-]{{5,}}\d)",
    ),
    *_patterns(
        "contact_info/city",
        rf"(?:{_SUBJECT}(?:live|reside|have (?:always )?lived)|{_BE}(?:living|based|located|stationed))(?: \w+){{0,4}}? in {_VALUE}",
        rf"{_SUBJECT}(?:have )?{_ADVERBS}(?:moved|relocated)(?: \w+){{0,4}}? to {_VALUE}",
        rf"我(?:现在|目前)?(?:住在|搬到了?){_CLAUSE}",
    ),
    *_patterns(
        "contact_info/hometown",
        rf"(?:{_BE}(?:originally )?from|{_SUBJECT}(?:come from|grew up in|was (?:born and raised|born|raised) in)) (?!\d|the (?:\w+ )?(?:team|department|office|group|company)\b){_VALUE}",
        rf"我来自{_CLAUSE}",
    ),
    *_patterns(
        "contact_info/location",
        rf"(?:{_BE}(?:out |down |up |over )?|\bhere |{_BE}an? (?:\w+ ){{1,3}}|{_SUBJECT}(?:work|teach|study|go to (?:school|college))(?: (?!who|that|my)\w+){{0,4}}? )in {_VALUE}",
        rf"(?:{_SUBJECT}live|{_BE}living)(?: \w+){{0,3}}? (?:near|outside(?: of)?|of|on) {_VALUE}",
        kinds=PLACES,
    ),
    *_patterns(
        "work/company",
        rf"{_MY}(?:\w+ )?(?:shift|job) (?:at|for) (?!today|tonight|now|the day){_VALUE}",
        r"\bthe (?P<value>(?:\w+ ){1,2})(?:that |where )?i work (?:at|for|in)\b",
        rf"{_SUBJECT}do (?!not)(?:\w+ ){{1,3}}for (?!a living|fun|work|exercise|my|a hobby|now)(?P<value>(?-i:[A-Z]\w+))",
        rf"(?:{_SUBJECT}work|{_BE}(?:working|employed))(?: (?:part|full)[ -]time| as an?(?: \w+){{1,3}}?| \w+ly| nights)? (?:at|for|by) (?!home|night|hours|fun|\d|a living|the moment){_VALUE}",
        rf"(?:{_SUBJECT}(?:got|have|started|took|landed) an? (?:\w+ ){{0,2}}(?:job|position)|{_SUBJECT}ended up working|{_MY}(?:new )?job(?: is)?|{_SUBJECT}started working) (?:at|in|with|for) {_VALUE}",
        rf"{_BE}(?:an? (?:\w+ ){{1,2}}|serving )?in the (?:us )?(?P<value>army|navy|military|air force|marines|coast guard)\b",
        rf"{_SUBJECT}(?:own|run|manage|operate) (?:an?|my own) (?P<value>(?:\w+ ){{0,3}}(?:business|company|shop|store|restaurant|firm|farm|bakery|studio|agency|daycare|salon|cafe|bar|gym))\b",
        r"我(?:现在|目前)?在(?P<value>[^，。！,]+?)(?:工作|上班)",
    ),
    *_patterns(
        "work/working_industry",
        rf"(?:{_SUBJECT}work|{_BE}working)(?: (?:part|full)[ -]time)? in (?!the (?:morning|evening)|(?-i:[A-Z][a-z])){_VALUE}",
    ),
    *_patterns(
        "work/title",
        rf"(?:{_SUBJECT}work|{_BE}(?:working|employed))(?: \w+){{0,4}}? as {_VALUE}",
        rf"{_MY}job is (?=an? ){_VALUE}",
        rf"我是一[名位]{_CLAUSE}",
    ),
    *_patterns("work/title", rf"{_BE}an? (?:\d+[ -]years?[ -]old )?{_VALUE}", kinds=OCCUPATION),
    *_patterns(
        "work/company",
        rf"{_BE}an? (?!student|fan)(?:\w+ ){{0,2}}\w+(?:er|or|ist|ian|ant|se|ef|rk) (?:at|for) (?!home|heart|night|now|fun|\d|years|a living){_VALUE}",
    ),
    *_patterns("work/title", rf"{_SUBJECT}(?P<value>teach (?!my|you|them).+)"),
    *_patterns(
        "education/school",
        rf"(?:{_BE}(?:in|at|attending|going to|enrolled (?:in|at)|finishing|starting|back in)|{_SUBJECT}(?:go to|attend|attended|went to|graduated|finished|started)) (?:an? |the )?(?P<value>{_SCHOOL})",
        rf"(?:{_SUBJECT}(?:graduated from|(?:study|studied)(?: \w+){{0,3}}? at)|{_BE}(?:studying(?: \w+){{0,3}}?|an? (?:\w+ )?(?:student|freshman|sophomore|junior|senior)) (?:at|in(?= {_SCHOOL}))) (?!home|night){_VALUE}",
        rf"(?:{_SUBJECT}(?:study|major in)|{_BE}(?:studying|majoring in|taking))(?: \w+){{1,4}}? (?:in|at) (?:an? |the )?(?P<value>{_SCHOOL})",
        rf"(?:{_BE}|{_SUBJECT}was )(?P<value>home ?schooled)",
        rf"{_MY}(?P<value>high school|college|university)\b",
        rf"{_BE}an? (?P<value>(?:\w+ ){{0,2}}student)\b(?! at)",
        r"我(?:毕业于|就读于|在)(?P<value>\w+?(?:大学|学院|中学))",
    ),
    *_patterns(
        "education/degree",
        rf"(?:{_SUBJECT}(?:have|got|earned|hold|finished|completed|received|graduated(?: from(?: \w+){{1,4}}?)? with)|{_BE}(?:getting|finishing|doing|working on|pursuing)) (?:an?|my) (?P<value>(?:\w+ ){{0,2}}?{_DEGREE}.*)",
        adds=True,
    ),
    *_patterns(
        "education/major",
        rf"(?:{_SUBJECT}(?:major(?:ed)? in|study|studied)|{_BE}(?:majoring in|studying|in (?:school|college) for)|{_MY}major (?:is|was)(?: in)?) (?!the\b|at|for|in|hard|all|every|a lot|right|now|so|to|with){_VALUE}",
        rf"{_BE}an? (?P<value>(?:\w+ ){{1,2}})major\b",
        rf"我的专业是{_CLAUSE}",
    ),
    *_patterns(
        "demographics/marital_status",
        rf"(?:{_BE}(?:a |newly )?|\b(?:as|being) a (?=single (?:lady|wom|man|guy|mo|dad|father|parent))|{_SUBJECT}(?:got|have) {_ADVERBS})(?P<value>(?:re)?married|single|divorced|engaged(?! in)|widowed|widow|separated)\b(?!-| to (?:my )?(?:job|work))",
        r"我(?:已经|还是|是)?(?P<value>结婚|单身|离婚|已婚)",
    ),
    *_patterns(
        "demographics/marital_status",
        rf"{_MY}(?P<value>wife|husband|spouse) and i\b",
        rf"(?:{_SUBJECT}have an?|{_DOING_WITH}my) (?!ex|late|future)(?:\w+ )?(?P<value>wife|husband)\b(?!'s)",
        template="married; has a {}",
    ),
    *_patterns(
        "demographics/number_of_children",
        rf"(?:{_SUBJECT}(?:have|am raising|raised)|{_BE}an? (?:\w+ ){{0,3}}(?:of|to|with)) (?!no |an? \w+(?: \w+)?$)(?P<value>(?:{_NUMBER} )?{_ADJECTIVES}{_CHILD}(?:,? and {_NUMBER} (?:\w+ )?{_CHILD})?)(?! ?friend)",
        rf"{_MY}(?P<value>(?!an? ){_NUMBER} (?:\w+ )?{_CHILD})",
        r"我有(?P<value>[\d一两二三四五]个(?:孩子|儿子|女儿))",
    ),
    *_patterns(
        "demographics/children",
        rf"{_SUBJECT}have (?P<value>an? {_ADJECTIVES}{_CHILD})$",
        rf"{_DOING_WITH}my (?:\w+ and )?(?P<value>(?:\w+ )?(?:kids?|child(?:ren)?|sons?|daughters?))\b(?!'s)",
        rf"{_MY}(?P<value>kids|children|sons?|daughters?) and i\b",
        adds=True,
    ),
    *_patterns(
        "demographics/household_income",
        rf"(?:{_SUBJECT}(?:earn|make)|{_MY}(?:salary|(?:household )?income) is) (?P<value>(?:about |around )?[$€£]?\d[\d,.]*k?(?: \w+)? (?:a|per) (?:year|month))",
    ),
    *_patterns(
        "health/allergies", rf"{_BE}allergic to {_VALUE}", r"我对(?P<value>\w+?)过敏", adds=True
    ),
    *_patterns("health/diet", rf"{_BE}(?:an? )?(?P<value>vegan|vegetarian|pescatarian)\b"),
    *_patterns("life_event/retirement", rf"(?:{_BE}|{_SUBJECT})(?P<value>retired)\b"),
    *_patterns("psychological/goals", rf"{_MY}(?:main )?goal is {_VALUE}", adds=True),
    *_patterns(
        "interest/hobbies",
        rf"(?:{_SUBJECT}{_LIKE}(?: to)?|{_BE}{_FOND}|{_SUBJECT}(?:listen to|play(?! (?:on|with|it|at|in|for)\b)|collect)) (?!the (?:\w+ )?(?:option|one|version|first|second|last|former|latter|way|idea|sound|look)\b){_VALUE}",
        rf"{_MY}(?:all[ -]time )?(?:favou?rite|fave?)s?(?: \w+){{0,3}}? (?:is|are) {_VALUE}",
        rf"{_SUBJECT}go (?P<value>\w+ing)\b",
        rf"{_SUBJECT}spend (?:\w+ ){{1,5}}?time (?P<value>\w+ing .+)",
        rf"{_SUBJECT}(?:eat|read|watch) (?:a lot of|lots of|tons of) {_VALUE}",
        rf"{_MY}hobb(?:y is|ies are|ies include) {_VALUE}",
        rf"(?:^|, )(?P<value>(?:[\w'-]+ ){{1,4}})(?:is|are) (?:one of )?{_MY}(?:all[ -]time )?(?:favou?rite|fave?|hobby|passion)",
        rf"我(?:很|最|非常|也|特别)*(?:喜欢|热爱){_CLAUSE}",
        adds=True,
        kinds=INTERESTS,
    ),
]

_VALUE_END = re.compile(
    r"[:(!]|\.(?:\s|$)| (?:but|because|so|when|while|which|who|that|where|with|since|though|although|too|as|if|now|lol|haha"
    r"|right now|these days|very much|a lot|all the time|every|last|this|recently|today|at the moment|currently|what|how|do you"
    r"|for (?:a|the|about|over|\d+|fun|years)|in my|on (?:the )?weekends?|and (?:it|its|you|that|they|he|she|this|the|then|am|was))\b",
    re.IGNORECASE,
)
_LIST_END = re.compile(r",| (?:and|at|for|in|from|as|to|near|on) ", re.IGNORECASE)
_NOT_A_VALUE = re.compile(
    r"(?:you|your|u|it|its|that|this|these|those|them|him|her|his|me|my|our|myself|what|how|when|where|who|there|here|to"
    r"|all|both|some|any|every|no|not|nothing|none|one|so|too|very|being|doing|having|getting|be|do|go|have|think|know|see|hear|say)\b|[你他她它这那]",
    re.IGNORECASE,
)
_NOT_A_PLACE = re.compile(
    r"(?:an? |the (?:past|moment|present|future|middle|same|next|basement|other)|fear|hope|peace|denial|pain)",
    re.IGNORECASE,
)
_PASSING = re.compile(
    r"\b(?:for (?:the|a|\w+) (?:\w+ )?(?:weekend|week|day|night|conference)s?|this week|until|visiting|holiday|vacation|trip)",
    re.IGNORECASE,
)
_MOST_WORDS = 9


def value_of(pattern: Pattern, found: re.Match[str]) -> str:
    """The fact in a match, without what follows it in the sentence; empty if there is none."""
    value = found["value"]
    if pattern.kinds is PLACES and _PASSING.search(found.string):
        return ""
    if found.re.pattern.endswith((".+)", ".*)")):
        value = _VALUE_END.split(value)[0]
        if pattern.slot.topic == "interest":
            value = re.split(r" (?:the (?:best|most)|really|is|are)\b", value)[0]
            value = re.sub(r"^(?:to |go(?:ing)? (?:to |on |for )?|be(?:ing)? (?=out))+", "", value)
        elif pattern.replaces and pattern.slot.topic != "contact_info":
            value = _LIST_END.split(value)[0]
        elif pattern.replaces:
            value = re.split(r" (?:and|for|from|to|in (?=\d))", value)[0]
        if _NOT_A_VALUE.match(value) or (
            pattern.slot.topic == "contact_info" and _NOT_A_PLACE.match(value)
        ):
            return ""
    value = re.sub(
        r"^an? (?!.*(?:kid|child|son|daughter))", "", value.strip(" ,.'\""), flags=re.IGNORECASE
    )
    return "" if _NOT_A_VALUE.fullmatch(value) else " ".join(value.split()[:_MOST_WORDS])
