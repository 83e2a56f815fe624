"""Pieces of English that several kinds of pattern are built from."""

ADVERBS = (
    r"(?:(?:really|also|just|currently|now|still|actually|recently|finally|absolutely|totally|mostly|usually|do"
    r"|always|definitely|simply|only|already|often|so|even|both|happily|very much|truly|personally|genuinely|honestly"
    r"|especially|generally|completely|quite|much|more|far|way|a lot|pretty|super|kind of|kinda|myself|lately|increasingly"
    r"|deeply|thoroughly|officially|seriously|certainly|mainly|regularly|newly|since|suddenly) ){0,8}"
)
SUBJECT = rf"\b(?:i|we) {ADVERBS}"
HAVE = rf"{SUBJECT}(?:have {ADVERBS})?"  # before a past form, simple or perfect
BE = rf"{SUBJECT}(?:am|are|have {ADVERBS}been) {ADVERBS}"
MY = r"\b(?:my|our) "
VALUE = r"(?P<value>.+)"
NUMBER = r"(?:\d{1,4}|an?|one|two|three|four|five|six|seven|eight|nine|ten|twin)"
WEEKDAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
MONTH = (
    r"(?:january|february|march|april|(?-i:May)|june|july|august|september|october|november|december"
    r"|(?:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)(?=\.? \d))"
)

LIKE = r"(?:love|like|enjoy|adore|prefer)"
LIKED = r"(?:loved|liked|enjoyed|adored|preferred)"
FOND = (
    r"(?:into|(?:such |quite )?an? (?:big |bigger |huge |massive |real |great |lifelong )?(?:fan|admirer|lover) of|fond of"
    r"|obsessed with|passionate about|interested in|addicted to|(?:drawn|attracted) (?:more )?to(?:wards?)?|keen on|hooked on|partial to"
    r"|(?:crazy|mad) about|all about|a sucker for|big on|(?:fascinated|captivated) (?:by|with))"
)
DISLIKE = r"(?:dislike|hate|detest|loathe|despise|(?:cannot|can not) (?:stand|bear))"
PRAISE = r"(?:fascinating|captivating|delightful|enjoyable|relaxing|delicious|wonderful|amazing|fantastic|brilliant|incredible|superb|stunning|breathtaking|gorgeous|beautiful|excellent|awesome|magical|mind-blowing|unforgettable)"
