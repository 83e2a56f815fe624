"""The ways in which people state the facts of the default slots, in English and Chinese."""

import re
from typing import NamedTuple

from memgrpc.services.profile.config import Slot
from memgrpc.services.profile.extraction.phrases import (
    ADVERBS,
    BE,
    DISLIKE,
    FOND,
    HAVE,
    LIKE,
    LIKED,
    MONTH,
    MY,
    NUMBER,
    PRAISE,
    SUBJECT,
    VALUE,
    WEEKDAY,
)

# Words for what a value may be. The first group of each set is the one that is wanted, and the
# nearest word, by the embedder, decides.
OCCUPATION = {
    "title": "teacher nurse doctor lawyer engineer programmer accountant manager chef waiter cashier driver mechanic "
    "farmer artist writer musician designer scientist librarian salesman plumber soldier pilot therapist professor "
    "firefighter hairdresser consultant clerk carpenter photographer actor researcher analyst assistant officer worker employee owner",
    "": "fan person guy girl woman man kid mom dad parent mess bit lover addict nerd beginner vegan christian introvert "
    "night-owl loser idiot cat dog friend student child believer expert hurry genius member adult loner "
    "reader eater sucker company business team family couple",
}
PLACES = {
    "location": "Texas California Florida Ohio Alaska Georgia Colorado Virginia Oregon Michigan New-York Chicago Boston "
    "Seattle Nashville Canada Mexico Brazil England London France Paris Germany Italy Spain India China Japan Australia Kenya "
    "Alabama Arizona Kentucky Louisiana Pennsylvania Tennessee Wisconsin Maine Utah Los-Angeles San-Francisco Toronto "
    "Ireland Russia Poland Sweden Portugal Turkey Egypt Nigeria Argentina Korea Berlin Tokyo Sydney",
    "": "bed school class college love trouble pain town city country house home office kitchen car hospital band "
    "business sales shape charge debt winter summer morning english general life army sports music church prison",
}
SCHOOLS = {
    "school": "Harvard Yale Princeton Stanford MIT Caltech Berkeley UCLA NYU Cornell Dartmouth Juilliard",
    "": "Texas California Boston Chicago London Paris England Japan Walmart Disneyland church bed work town lunch "
    "sleep class school concerts America Google",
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

_CHILD = r"(?:step ?|grand ?)?(?:kids?|kiddos|child(?:ren)?|sons?|daughters?|boys?|girls?|bab(?:y|ies)|twins|triplets|toddlers?|teenagers?)\b"
_ADJECTIVES = r"(?:(?!about|for|with|of|to|on|in|at|the|my|your|who|that)[\w-]+ ){0,3}?"
_SCHOOL = r"(?:[\w.&'-]+ ){0,3}?(?:(?:pre)?school|college|university|academy|institute)\b(?: of(?: [\w.-]+){1,2})?"
_DEGREE = r"(?:bachelor|master|associate|doctorate|phd|ph\.d|mba|bsc|msc|degree|diploma)(?:'?s)?\b"
# "I took my son to school" shows that there is a son; "I think my son left" is only about him.
_DOING_WITH = rf"(?:{SUBJECT}(?!think|know|heard?|guess|bet|believe|feel|say|said|told|wonder|do not|did not|have no|never|would|want|am sure)(?:\w+ ){{1,6}}?|\bwith )"
_NAME = r"(?-i:[A-Z][a-z]+(?: [A-Z][a-z]+)?)"
_NATIONALITY = r"(?:\w{2,}(?:ish|ese|ican|nian|lian|sian|rian|dian|gian|tian)|French|Dutch|German|Greek|Swiss|Czech|Thai|Korean|Cuban|Kenyan|Chilean|Pakistani|Israeli|Iraqi|Saudi|Filipino|Welsh)\b"
_NOT_NAMES = r"(?:Catholic|Muslim|Hindu|Buddhist|Mormon|Black|White|Sorry|Fine|Good|Okay|Back|Here|Done|Ready|Tired|Hungry|Happy|Sad|Lost|Sure|Confused)\b"
_CLAUSE = r"(?P<value>[^，。！,]+)"
_DWELLING = r"(?:apartment|flat|house|condo|studio|cabin|farm|ranch|dorm|trailer|townhouse|cottage)"
_FORCES = (
    r"(?:us |u\.s\. )?(?P<value>army|navy|military|air force|marines|marine corps|coast guard)\b"
)
_WORKPLACE = rf"(?!home|night|hours|fun|\d|a living|the moment|today|tonight|now|the day|work|times|all\b|least|first|last|once|{WEEKDAY})"
_PET = r"(?:dog|cat|pupp(?:y|ie)|kitten|parrot|rabbit|hamster|horse|turtle|snake|guinea pig|ferret|lizard)s?\b"
_PASTIME = (
    r"(?:read|cook|bake|paint|draw|knit|sew|crochet|garden|hike|swim|jog|run|surf|ski|skate|dance|sing|travel|fish|hunt"
    r"|cycle|bike|climb|camp|golf|write|meditate|work out|volunteer)"
)
_SINGLE = r"(?P<value>(?:re)?married|single|divorced|engaged(?! in| with)|widowed|widow|separated)\b(?!-| to (?:my )?(?:job|work))"
_FAVOURITE = r"(?:all[ -]time |absolute |new |current |very )?(?:favou?rite|fave?)s?"
_MEDIUM = r"(?:band|singer|artist|song|album|movie|film|show|book|novel|author|writer|food|dish|meal|game|sport)"
_COME_TO = r"(?:come|came|grown|grew|started|starting|begun|began|beginning|learned) to"


class Pattern(NamedTuple):
    slot: Slot
    regex: re.Pattern[str]
    replaces: bool
    kinds: dict[str, str] | None  # if set, these say which sub-topic the value belongs in, if any
    template: str
    is_implied: bool  # taken for granted and not asserted, so that a denial leaves it standing


def slots_named(names: str) -> tuple[Slot, ...]:
    return tuple(Slot(*name.split("/")) for name in names.split())


LIKES = tuple(Slot("interest", kind) for kind in INTERESTS if kind)
DISLIKES = slots_named("interest/dislikes")


def _patterns(
    slot: str,
    *forms: str,
    adds: bool = False,
    kinds: dict[str, str] | None = None,
    template: str = "{}",
    implied: bool = False,
) -> list[Pattern]:
    return [
        Pattern(
            Slot(*slot.split("/")), re.compile(f, re.IGNORECASE), not adds, kinds, template, implied
        )
        for f in forms
    ]


PATTERNS = [
    *_patterns(
        "basic_info/name",
        rf"(?:{MY}name is|{SUBJECT}go by) (?!(?:not|on|in|at|an?|the|so|too|very|hard|wrong|also|still|bus|car|train|(?-i:[a-z]{{4,}}(?:ed|ing|ly)))\b)(?P<value>[^\W\d][\w'-]*(?-i: [A-Z][\w'-]+)*)",
        rf"(?:^|you can |please |just )call me (?P<value>{_NAME})(?=$|,| and | please)",
        rf"(?:^|(?:hi|hello|hey)\W+(?:there\W+)?)i am (?!{_NATIONALITY}|{_NOT_NAMES})(?P<value>{_NAME})(?=$|,| and )",
        r"我(?:叫|的名字[是叫])(?P<value>[^，。！,]{1,8})",
    ),
    *_patterns(
        "basic_info/nationality",
        rf"{BE}(?!Christian|Julian|Jewish|vegetarian)(?=(?-i:[A-Z]))(?P<value>{_NATIONALITY})(?=$|,| and )",
    ),
    *_patterns(
        "contact_info/address", rf"{MY}(?:home |street )?address is (?P<value>\d[\w ,.'-]+\w)"
    ),
    *_patterns(
        "basic_info/age",
        rf"{BE}(?:an? )?(?P<value>\d{{1,3}})(?:[ -](?:years?|yrs?)[ -]old|(?=$|,| and ))",
        rf"{SUBJECT}turned (?P<value>\d{{1,3}})\b",
        r"我(?:今年)?(?P<value>[\d一二三四五六七八九十]+)岁",
    ),
    *_patterns(
        "basic_info/gender",
        rf"{BE}(?:an? )?(?:\d+[ -]years?[ -]old )?(?P<value>woman|man|female|male|non-?binary)(?=$|,| and )",
    ),
    *_patterns(
        "basic_info/birth_date",
        rf"(?:{MY}birthday is(?: on| in)?|\bi was born (?:on|in(?= \d))) (?P<value>(?:the )?(?:\d|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[\w ,./-]*)",
    ),
    *_patterns(
        "basic_info/language_spoken",
        rf"(?:{SUBJECT}(?:can )?speak|{BE}fluent in) (?!to|with|for|up|at){VALUE}",
        r"我会[讲说](?P<value>\w+[语文])",
        adds=True,
    ),
    *_patterns(
        "contact_info/email",
        rf"(?:{MY}e-?mail(?: address)? is |我的邮箱是)(?P<value>[\w.+-]+@[\w.-]+\w)",
    ),
    *_patterns(
        "contact_info/phone",
        rf"(?:{MY}(?:new )?(?:phone|mobile|cell)(?: number)? is |我的(?:电话|手机)(?:号码?)?是)(?P<value>[+(\d][\d ().-]{{5,}}\d)",
    ),
    *_patterns(
        "contact_info/city",
        rf"(?:{SUBJECT}(?:live|reside|have (?:always )?lived)|{BE}(?:living|based|located|stationed|settled))(?: \w+){{0,9}}? in (?!an? ){VALUE}",
        rf"{HAVE}(?:moved|relocated|emigrated)(?: (?:back|here|out|over|up|down|away|house|from(?: \w+){{1,3}}?|with(?: \w+){{1,3}}?))* to (?!{WEEKDAY}|{MONTH}){VALUE}",
        rf"{HAVE}(?:settled(?: down)?|moved in with(?: \w+){{1,4}}?) in (?!an? ){VALUE}",
        rf"{MY}(?:home|city) is (?:in )?(?=(?-i:[A-Z])){VALUE}",
        rf"我(?:现在|目前)?(?:住在|搬到了?){_CLAUSE}",
    ),
    *_patterns(
        "contact_info/hometown",
        rf"(?:{BE}(?:originally )?from|{SUBJECT}(?:come from|grew up in|was (?:born and raised|born|raised) in)) (?!\d|the (?:\w+ )?(?:team|department|office|group|company)\b){VALUE}",
        rf"{MY}home ?town(?: is| of) {VALUE}",
        rf"^(?P<value>(?:[\w,]+ ){{1,3}})is (?:{MY}home ?town|where i (?:am from|grew up))\b",
        rf"我来自{_CLAUSE}",
    ),
    *_patterns(
        "contact_info/location",
        rf"(?:{BE}(?:out |down |up |over )?|{BE}an? (?:\w+,? ){{1,3}}|{SUBJECT}stay |{BE}in (?:school|college) |{SUBJECT}(?:work|teach|study|go to (?:school|college))(?: (?!who|that|my)\w+){{0,4}}? )in {VALUE}",
        rf"(?:{SUBJECT}live|{BE}living)(?: \w+){{0,3}}? (?:near|close to|outside(?: of)?|of|on) {VALUE}",
        rf"^(?P<value>(?:[\w,]+ ){{1,3}})is (?:{MY}home|where i (?:live|am))$",
        kinds=PLACES,
    ),
    *_patterns(
        "contact_info/location",
        rf"\bhere in {VALUE}",
        rf"(?:\bmy|{SUBJECT}(?:have|own|rent|share|bought) an?) (?:\w+ ){{0,2}}(?:{_DWELLING}|home|place)(?: with(?: \w+){{1,3}}?)? (?:is )?in {VALUE}",
        r"\b(?:in|to|around|visit) (?P<value>\w+(?: \w+){0,2}),? where i live\b",
        kinds=PLACES,
        implied=True,
    ),
    *_patterns(
        "contact_info/housing",
        rf"(?:{SUBJECT}(?:live in|rent|own|share|bought|have|moved (?:in)?to)|{BE}(?:living in|renting)) (?:an?|my) (?P<value>(?:\w+ ){{0,2}}(?:{_DWELLING}|city|town|village))\b",
    ),
    *_patterns(
        "contact_info/housing",
        r"\b(?:in|at) my (?P<value>(?:\w+ )?(?:apartment|flat|condo|dorm))\b",
        implied=True,
    ),
    *_patterns(
        "work/company",
        rf"{SUBJECT}do (?!not)(?:\w+ ){{1,3}}for (?!a living|fun|work|exercise|my|a hobby|now)(?P<value>(?-i:[A-Z]\w+))",
        rf"(?:{SUBJECT}(?:work|intern)|{BE}(?:(?:stuck |busy |back )?working|employed|interning))(?:(?: (?:part|full)[ -]time| as an?(?: \w+){{1,3}}?| \w+ly| in \w+| now)? (?:at|for|by)| (?!out|on|hard|best|better|well|with)(?:\w+ ){{1,3}}?at) {_WORKPLACE}{VALUE}",
        rf"(?:{HAVE}(?:got|have|started|took|landed|accepted|found) (?:an?|my) (?:\w+ ){{0,2}}(?:job|position|career|internship|role)(?: as an?(?: \w+){{1,3}}?)?|{MY}(?:new )?job is|{HAVE}(?:ended up|started|began) (?:working|interning)) (?:at|in|with|for) {_WORKPLACE}{VALUE}",
        rf"{SUBJECT}have an? (?P<value>(?:\w+ ){{1,2}}(?:business|company|shop|store|restaurant|bakery|salon|cafe))(?=$|,| (?:in|called|that)\b)",
        rf"{BE}an? (?:intern|employee|contractor) with {VALUE}",
        rf"{MY}(?:new |current )?employer is {VALUE}",
        rf"{HAVE}(?:got|was|been) hired (?:at|by) {VALUE}",
        rf"{HAVE}(?:left|quit) (?-i:[A-Z][\w&]+ ){{1,3}}(?:for|to join) (?=(?-i:[A-Z]))(?!{MONTH}){VALUE}",
        rf"{HAVE}(?:joined|started at) (?P<value>(?-i:[A-Z][\w&]+(?: [A-Z][\w&]+){{0,2}})) as an? (?!member|volunteer|user|guest|student)",
        rf"{SUBJECT}(?:wait tables|bartend|teach|earn (?:my|a) living|work(?: \w+){{0,3}}? shifts?) (?:at|in|for) {_WORKPLACE}(?=an? |the |(?-i:[A-Z])){VALUE}",
        rf"(?:{BE}(?:an? (?:\w+ ){{1,2}}|serving |deployed |enlisted )?(?:in|with|part of)|{HAVE}(?:joined|serve in|enlisted in)) the {_FORCES}",
        rf"{SUBJECT}(?:own|run|manage|operate) (?:an?|my own) (?P<value>(?:\w+ ){{0,3}}(?:business|company|shop|store|restaurant|firm|farm|bakery|studio|agency|daycare|salon|cafe|bar|gym))\b",
        r"我(?:现在|目前)?在(?P<value>[^，。！,]+?)(?:工作|上班)",
    ),
    *_patterns(
        "work/company",
        rf"(?:{MY}(?:\w+ )?(?:shift|job|internship|career)|{SUBJECT}(?:\w+ ){{1,4}}(?:with|in) (?:an?|my) (?:job|internship)) (?:at|for) {_WORKPLACE}{VALUE}",
        rf"{MY}(?:boss|manager|co-?workers?|colleagues?|team) at {_WORKPLACE}{VALUE}",
        rf"{SUBJECT}(?:am at|got (?:off|back from|home from|out of)|get off) work (?:at|in|from) {_WORKPLACE}{VALUE}",
        rf"{SUBJECT}(?:love|like|enjoy|hate|got done|keep) working (?:at|for) {_WORKPLACE}{VALUE}",
        rf"\b(?:when|while|whenever) i am not working (?:at|for) {_WORKPLACE}{VALUE}",
        r"\bthe (?P<value>(?:\w+ ){1,2})(?:that |where )?i work (?:(?:part|full)[ -]time )?(?:at|for|in)\b",
        r"\bat (?P<value>(?:\w+ ){0,2}\w+),? where i work\b",
        implied=True,
    ),
    *_patterns(
        "work/arrangement",
        rf"(?:{SUBJECT}(?:can )?work|{HAVE}started working) (?P<value>from home|remotely|online|freelance|(?:part|full)[ -]time|nights)\b(?! (?:today|tomorrow|on|this))",
    ),
    *_patterns(
        "work/military_service",
        rf"{HAVE}(?:was(?: serving)?|served|spent(?: \w+){{1,3}}?) in the {_FORCES}",
        adds=True,
    ),
    *_patterns(
        "work/working_industry",
        rf"{BE}in (?:the (?=(?:\w+ ){{1,2}}(?:industry|business|sector|trade)\b)|(?=(?:retail|sales|marketing|finance|banking|construction|real estate|insurance|advertising)$)){VALUE}",
        rf"(?:{SUBJECT}work|{BE}working)(?: (?:part|full)[ -]time)? in (?!the (?:morning|evening)|(?-i:[A-Z][a-z])){VALUE}",
    ),
    *_patterns(
        "work/title",
        rf"(?:{SUBJECT}work|{BE}(?:working|employed))(?: \w+){{0,4}}? as {VALUE}",
        rf"{MY}(?:job is (?=an? )|(?:occupation|profession|job title) is (?:being )?){VALUE}",
        rf"(?:{HAVE}(?:got|have|started|took|landed|found) (?:an?|my) (?:\w+ ){{0,2}}(?:job|position|career)|{HAVE}started working|\bmy job) as (?=an? ){VALUE}",
        rf"{HAVE}(?:got|was|been) promoted to {VALUE}",
        rf"{SUBJECT}(?!do\b|am\b)(?P<value>(?:\w+ ){{1,5}})for a living\b",
        rf"我是一[名位]{_CLAUSE}",
    ),
    *_patterns("work/title", rf"{BE}an? (?:\d+[ -]years?[ -]old )?{VALUE}", kinds=OCCUPATION),
    *_patterns(
        "work/company",
        rf"{BE}an? (?!student|fan)(?:\w+ ){{0,2}}\w+(?:er|or|ist|ian|ant|se|ef|rk|ess|ista|ic|ech|\bvet) (?:(?:at|for) (?:my (?:local|neighbou?rhood) )?|in (?=an? ))(?!home|heart|night|now|fun|\d|years|a living){VALUE}",
    ),
    *_patterns("work/title", rf"{SUBJECT}(?P<value>teach (?!my|you|them).+)"),
    *_patterns(
        "education/school",
        rf"(?:{BE}(?:in|at|attending|going to|enrolled (?:in|at)|finishing|starting|back in|done with|an? student attending)|{SUBJECT}(?:go to|attend|attended|went to|graduated|finished|started(?: attending| to attend)?)) (?:an? |the )?(?P<value>{_SCHOOL})",
        rf"(?:{SUBJECT}(?:graduated from|(?:study|studied)(?: \w+){{0,3}}? at)|{BE}(?:studying(?: \w+){{0,3}}?|an? (?:\w+ )?(?:student|freshman|sophomore|junior|senior)) (?:at|in(?= {_SCHOOL}))) (?!home|night){VALUE}",
        rf"(?:{SUBJECT}(?:study|major in)|{BE}(?:studying|majoring in|taking))(?: \w+){{1,4}}? (?:in|at) (?:an? |the )?(?P<value>{_SCHOOL})",
        rf"(?:{BE}|{SUBJECT}was |^being )(?P<value>home ?schooled)",
        rf"{HAVE}(?:finished (?:school|college) at|graduated (?:out of|at)|transferred to(?= {_SCHOOL})|enrolled (?:at|in(?= {_SCHOOL}))|got (?:accepted (?:to|at|into)|an? (?:\w+ )?scholarship to)) {VALUE}",
        rf"{BE}an? (?P<value>(?:\w+ ){{0,2}}student)\b(?! at)",
        r"我(?:毕业于|就读于|在)(?P<value>\w+?(?:大学|学院|中学))",
    ),
    *_patterns(
        "education/school",
        rf"(?:{SUBJECT}(?:go to|went to|attend|attended)|{BE}(?:at|attending|going to|off to)) {VALUE}",
        kinds=SCHOOLS,
    ),
    *_patterns(
        "education/school",
        rf"{MY}(?:\w+ )?(?:class(?:es)?|studies|professors?|degree|(?:first|second|last|final|freshman|senior) (?:year|day|semester)) (?:at|of|in) (?:the )?(?P<value>{_SCHOOL})",
        rf"{MY}(?:\w+ ){{0,3}}?(?P<value>high school|college|university)\b",
        implied=True,
    ),
    *_patterns(
        "education/courses",
        rf"(?:{SUBJECT}(?:take|attend|started|signed up for|enrolled in)|{BE}(?:taking|attending|enrolled in)) (?:an? |some )?(?P<value>(?:\w+ ){{0,3}}(?:class(?:es)?|courses?|lessons)\b(?: online| (?:in|on) (?!the|my|{WEEKDAY})\w+)?)",
        adds=True,
    ),
    *_patterns("education/status", rf"{HAVE}(?P<value>graduated)\b(?! from)"),
    *_patterns(
        "education/degree",
        rf"(?:{SUBJECT}(?:have|got|earned|hold|finished|completed|received|graduated(?: from(?: \w+){{1,4}}?)? with)|{BE}(?:getting|finishing|doing|working on|pursuing)) (?:an?|my) (?P<value>(?:\w+ ){{0,2}}?{_DEGREE}.*)",
        adds=True,
    ),
    *_patterns(
        "education/degree",
        r"\bmy (?P<value>(?:(?!first|last|own)\w+ ){1,2}degree\b|(?:master'?s|bachelor'?s|phd|mba|doctorate)\b(?: degree)?(?: in \w+)?)",
        adds=True,
        implied=True,
    ),
    *_patterns(
        "education/major",
        rf"(?:{SUBJECT}(?:major(?:ed)? in|study|studied)|{BE}(?:majoring in|studying|(?:in|going to) (?:school|college) for|getting a major in)|{SUBJECT}(?:go|went) to (?:school|college) for|{MY}major (?:is|was)(?: in)?) (?!the\b|and\b|at\b|for\b|in\b|hard|all|every|a lot|right|now|so|to|with){VALUE}",
        rf"{BE}an? (?P<value>(?:\w+ ){{1,2}})major\b",
        rf"{BE}(?:studying|training|in (?:school|college)|going to (?:school|college)) (?P<value>to (?:be|become) an? \w+(?: \w+)?)",
        rf"我的专业是{_CLAUSE}",
    ),
    *_patterns(
        "demographics/marital_status",
        rf"(?:{BE}(?:a )?|\b(?:as|being) a (?=single (?:lady|wom|man|guy|mo|dad|father|parent))|{SUBJECT}(?:got|have|gotten|was (?=just|recently)) ?{ADVERBS}){_SINGLE}",
        rf"(?:{SUBJECT}(?:love|like|enjoy|hate) being |^being (?=\w+(?: though)?$)|{SUBJECT}(?=married (?:an?|my|him|her)\b|divorced\b)|\bmy (?=\w+ life\b)){_SINGLE}",
        r"我(?:已经|还是|是)?(?P<value>结婚|单身|离婚|已婚)",
    ),
    *_patterns(
        "demographics/marital_status",
        rf"{MY}(?P<value>wife|husband|spouse) and i\b",
        rf"(?:{SUBJECT}have an?|{_DOING_WITH}my) (?!ex|late|future)(?:\w+ )?(?P<value>wife|husband)\b(?!'s)",
        template="married; has a {}",
        implied=True,
    ),
    *_patterns(
        "demographics/number_of_children",
        rf"(?:{SUBJECT}(?:have|am raising|raised)|{BE}(?:an? (?:\w+ ){{0,3}}(?:of|to|with)|(?:married|single|divorced) with)) (?!no |an? \w+(?: \w+)?$)(?:any )?(?P<value>(?:{NUMBER} )?{_ADJECTIVES}{_CHILD}(?:,? and {NUMBER} (?:\w+ )?{_CHILD})?)(?! ?friend)",
        r"我有(?P<value>[\d一两二三四五]个(?:孩子|儿子|女儿))",
    ),
    *_patterns(
        "demographics/number_of_children",
        rf"{MY}(?:\w+ \w+ and )?(?P<value>(?!an? ){NUMBER} (?:\w+ )?{_CHILD})",
        implied=True,
    ),
    *_patterns(
        "demographics/children",
        rf"(?:{SUBJECT}(?:have|had(?= a baby))|{BE}(?:married|single|divorced) with) (?P<value>an? {_ADJECTIVES}{_CHILD})$",
        rf"{BE}an? (?:(?:single|proud|new|busy|working|full[ -]time|stay[ -]at[ -]home) )*(?P<value>mother|father|mom|mum|dad|parent|grand(?:mother|father|ma|pa))$",
        adds=True,
    ),
    *_patterns(
        "demographics/children",
        rf"(?:{_DOING_WITH}|\b(?:for|of|to) )(?:my|our) (?:\w+ and )?(?P<value>(?:\w+ )?(?:grand)?(?:kids?|child(?:ren)?|sons?|daughters?|toddlers?|twins))\b(?!'s)",
        rf"{MY}(?P<value>kids|children|sons?|daughters?) and i\b",
        adds=True,
        implied=True,
    ),
    *_patterns(
        "demographics/pets",
        rf"{HAVE}(?:have|own|got) (?P<value>{NUMBER} {_ADJECTIVES}{_PET}(?:,? (?:named|called) \w+)?)(?! ?(?:allerg|walk|sitt|food|problem|question))",
        adds=True,
    ),
    *_patterns(
        "demographics/household_income",
        rf"(?:{SUBJECT}(?:earn|make)|{MY}(?:salary|(?:household )?income) is) (?P<value>(?:about |around )?[$€£]?\d[\d,.]*k?(?: \w+)? (?:a|per) (?:year|month))",
    ),
    *_patterns(
        "health/allergies", rf"{BE}allergic to {VALUE}", r"我对(?P<value>\w+?)过敏", adds=True
    ),
    *_patterns(
        "health/diet",
        rf"(?:{BE}|{HAVE}(?:went|gone|become|became) )(?:an? )?(?P<value>vegan|vegetarian|pescatarian)\b",
    ),
    *_patterns(
        "health/conditions",
        rf"(?:{SUBJECT}(?:have|suffer from) |{HAVE}(?:was|been) diagnosed with |{BE})(?P<value>(?:type [12] )?diabet(?:es|ic)|asthma|epilepsy|arthritis|adhd|dyslexi[ac]|co?eliac(?: disease)?|high blood pressure|(?:lactose|gluten)[ -]intoleran(?:t|ce)|colou?r[ -]?blind)\b",
        adds=True,
    ),
    *_patterns("life_event/retirement", rf"(?:{BE}|{SUBJECT})(?P<value>retired)\b"),
    *_patterns(
        "psychological/goals", rf"{MY}(?:main |current |new )?goal is (?:to )?{VALUE}", adds=True
    ),
    *_patterns(
        "interest/dislikes",
        rf"(?:{SUBJECT}{DISLIKE}|{SUBJECT}have always (?:disliked|hated)|{HAVE}{_COME_TO} {ADVERBS}{DISLIKE}) {VALUE}",
        adds=True,
    ),
    *_patterns(
        "interest/hobbies",
        rf"(?:{SUBJECT}{LIKE}(?: to)?|{BE}{FOND}|{SUBJECT}(?:listen to|play(?! (?:on|with|it|at|in|for)\b)|collect)) {VALUE}",
        rf"(?:{HAVE}|{BE}){_COME_TO} {ADVERBS}(?:{LIKE}|appreciate|get into) {VALUE}",
        rf"(?:{HAVE}(?:found|find)|{BE}finding) myself {ADVERBS}(?:{FOND}|enjoying|loving|preferring|(?:gravitating|leaning) towards?|getting into|listening to) {VALUE}",
        rf"{HAVE}(?:(?:become|became|grown|gotten|got) {ADVERBS}{FOND}|gravitate towards?|taken up|took up|(?:developed|discovered|have) an? (?:\w+ ){{0,2}}(?:love|passion|taste|soft spot|fondness|liking|appreciation) (?:for|of)|started {ADVERBS}(?:enjoying|liking|loving|getting into)|(?:come|came) (?:a)?round to|warmed (?:up )?to) {VALUE}",
        rf"(?:{SUBJECT}have {ADVERBS}been {ADVERBS}(?:enjoying|listening to)|{BE}(?:loving|getting into|gravitating towards?)|{SUBJECT}(?:have always (?:{LIKED}|admired)|(?:cannot|can not) get enough of)) {VALUE}",
        rf"{SUBJECT}(?:{LIKED}|admire|appreciate) (?:reading |watching |visiting |listening to |my (?:trip|visit) to )?(?=(?:the (?:{_MEDIUM} |\w+ (?:of|from|by) (?:the )?)?)?(?:[\"“']|\d+s|(?-i:[A-Z]))){VALUE}",
        rf"{SUBJECT}{LIKE} (?:how|the way) (?P<value>(?-i:[A-Z][\w.'-]+(?: [A-Z][\w.'-]+){{1,2}})) \w+s\b",
        rf"^(?P<value>(?:[\w'-]+ ){{1,4}}?)(?:has|have|is|are) {ADVERBS}(?:grown on me|growing on me|won me over)",
        rf"{HAVE}(?:find|found) (?P<value>(?:[\w'-]+ ){{1,5}}?){ADVERBS}{PRAISE}\b",
        rf"{MY}(?:tastes?|preferences?|interests?)(?: in \w+)? (?:has|have) {ADVERBS}(?:shifted|moved|turned) {ADVERBS}to(?:wards?)? {VALUE}",
        rf"{BE}an? (?:big|huge|massive|avid|lifelong) (?P<value>(?:[\w'-]+ ){{1,3}})(?:fan|lover|buff|enthusiast)\b",
        rf"(?:{MY}|^|\band ){_FAVOURITE}(?: \w+){{0,3}}? (?:is|are|has to be|would be) {VALUE}",
        rf"{MY}{_FAVOURITE} {_MEDIUM},? (?!(?:of|to|in|on|at|ever|right|for|from|by|with)\b|\w+(?:ed|s) ){VALUE}",
        rf"{SUBJECT}(?P<value>{_PASTIME}(?: (?!to|into|out|late|it)\w+){{0,2}}?) (?:a lot|often|regularly|daily|every (?:day|morning|weekend)|all the time|for fun|as a hobby|on (?:the )?weekends|in my (?:free|spare) time)\b",
        rf"{SUBJECT}(?:mostly|usually|mainly) (?P<value>(?:read|watch|cook|paint|eat) .+)",
        rf"{SUBJECT}(?:eat|drink) (?P<value>(?:\w+ ){{1,3}}?)(?:almost )?(?:every ?(?:day|morning|night)|all the time|daily|a lot)\b",
        r"(?:^|, )(?P<value>(?:[\w'-]+ ){1,3})is (?:what|something|(?:the|a) \w+) i (?:really )?(?:love|like|enjoy)(?: most| best| to do)?$",
        rf"{SUBJECT}(?P<value>(?:write (?:\w+ )?(?:stories|poems|poetry|songs|novels|fiction)|knit|crochet|sew|paint|surf|ski|hike|jog|garden|bake|dance|sing|fish|hunt|golf|skate|do (?:yoga|pilates|karate|crafts|puzzles|crosswords)))\b",
        rf"{SUBJECT}go (?:out )?(?P<value>(?:rock |mountain |ice )?\w+ing)\b",
        rf"{SUBJECT}spend (?:\w+ ){{1,5}}?(?:time|days|weekends|evenings) (?P<value>\w+ing\b.*)",
        rf"{SUBJECT}(?:eat|read|watch) (?:a lot of|lots of|tons of) {VALUE}",
        rf"\b(?:listening to|watching|reading|eating) (?P<value>(?:[\w'-]+,? ){{1,4}}?){MY}{_FAVOURITE}(?: {_MEDIUM})?$",
        r"^(?P<value>(?:[\w'-]+ ){1,4})takes? up (?:most|all|a lot) of my (?:free |spare )time",
        rf"{MY}hobb(?:y is|ies are|ies include) {VALUE}",
        rf"(?:^|, |\b(?:and|think) (?=(?-i:[A-Z])))(?P<value>(?:[\w'-]+ ){{1,4}})(?:is|are|ha(?:s|ve) become) {ADVERBS}(?:one of )?{MY}(?:{_FAVOURITE}|hobby|passion|(?:main )?interest)",
        rf"我(?:很|最|非常|也|特别)*(?:喜欢|热爱){_CLAUSE}",
        adds=True,
        kinds=INTERESTS,
    ),
]
