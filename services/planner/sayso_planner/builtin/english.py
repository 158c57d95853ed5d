"""What the planner knows of English. Nothing here belongs to any one API."""

from sayso.openapi.search import stem


def listed(text: str) -> frozenset[str]:
    return frozenset(text.split())


def stemmed(text: str) -> frozenset[str]:
    return frozenset(map(stem, text.split()))


ARTICLES = listed("a an the")
PREPOSITIONS = listed("about as at by for from in inside into of off on onto to under with within")
PRONOUNS = listed("it its them their they that this these those there same him her his")
SELF = listed("my mine our myself me i")
AUXILIARIES = listed("am is are was were do does did has have had can could may might shall should will would")
QUESTION_WORDS = listed("what which who whom whose when where why how whether")
# These introduce a name or a text.
NAMING = listed("called named titled entitled call saying says")
COURTESIES = listed(
    "please pls kindly just now also then and but so ok okay hey hi hello first next finally lastly afterwards"
    " instead actually quickly simply only thanks"
)
FILLER = (
    ARTICLES
    | PREPOSITIONS
    | PRONOUNS
    | AUXILIARIES
    | NAMING
    | (QUESTION_WORDS - {"who", "whom"})
    | (COURTESIES - {"first", "next", "now"})
    | listed(
        "'s be been being or you your we us he she too well again back up out down over away here some any one ones"
        " many much more very really right thank permanently forever completely entirely"
        " immediately asap anymore already"
        " existing given specific brand fresh detail details information info thing things item items entry"
        " want wants need needs know let let's lets versus vs both either else other another own good set get got"
        " something anything few several couple"
        " together single involved based associated belonging belongs featured contained"
    )
)
# With one of these left over, a request is narrower than the plan would be.
NEGATIONS = listed("not no never without non don't dont doesn't isn't shouldn't won't mustn't cannot can't")

ORDINALS = {
    word: place
    for place, word in enumerate(
        ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"], 1
    )
}
NUMBERS = {
    word: value
    for value, word in enumerate(["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"], 2)
}
NEWEST = listed("latest newest recent")
OLDEST = listed("oldest earliest")
FOREMOST = listed("top most best lead leading main highest")
EVERY = listed("all every each everything everyone")
SELECTORS = frozenset({*ORDINALS, *NUMBERS, *NEWEST, *OLDEST, *FOREMOST, *EVERY, "last"}) - {"main"}
MINOR = SELF | SELECTORS | listed("now new currently today's")

# Each general verb, with the effects that it can ask for.
_VERBS = {
    "read": "get list show find search read view display fetch retrieve tell see check look lookup count describe"
    " browse print query compare suggest recommend return inspect discover explore",
    "create": "create new file raise report submit post write publish register schedule book place generate draft"
    " cut log record leave send buy purchase initialize build",
    "create add": "add put insert append save copy collect",
    "add": "attach include invite grant give apply assign tag",
    "add update": "mark",
    "create update": "make open start",
    "update": "update edit change modify rename retitle alter adjust move turn switch increase decrease lower"
    " enable disable allow activate deactivate correct patch",
    "update replace": "set replace overwrite",
    "delete": "delete remove drop erase destroy discard clear empty cancel revoke purge trash wipe kick detach"
    " disband dissolve",
}
EFFECTS = {stem(verb): listed(effects) for effects, verbs in _VERBS.items() for verb in verbs.split()}
PLAIN_READS = listed("get list show give tell")
SEARCH_VERBS = stemmed("search find look lookup query")
EMPTYING_VERBS = stemmed("clear empty wipe purge")
# Verbs of several words, as the single verb that each means.
PHRASES = {
    ("get", "rid", "of"): "delete",
    ("throw", "away"): "delete",
    ("take",): "remove",
    ("set", "up"): "create",
    ("spin", "up"): "create",
    ("sign", "up"): "create",
    ("make", "me"): "create",
    ("name", "the"): "list",
    ("name", "some"): "list",
    ("give", "me"): "show",
    ("give", "us"): "show",
    ("send", "me"): "show",
    ("pull", "up"): "show",
    ("bring", "up"): "show",
}
UNDOING = listed("stop quit cease undo")
STOPPING = listed("stop cancel")
SWITCHES = {
    **dict.fromkeys(listed("enable allow activate on true yes"), True),
    **dict.fromkeys(listed("disable disallow deactivate off false"), False),
}
OPPOSITES = {
    stem(one): stem(other)
    for pair in ("public private", "active inactive", "visible hidden", "open closed", "complete incomplete")
    for one, other in (pair.split(), pair.split()[::-1])
}

_THESAURUS = (
    "image picture photo photograph pic portrait cover",
    "similar related alike",
    "recommend suggest",
    "favorite favourite top",
    "top best highest",
    "current now",
    "day today daily",
    "week weekly",
    "color colour",
    "due deadline",
    "permission access right role privilege",
    "description desc",
    "body text content message description",
    "name title",
    "comment reply",
    "homepage website site",
    "state status",
    "price cost",
    "quantity amount",
    "done complete finish",
    "start begin resume continue",
    "stop pause",
    "skip jump go switch",
    "close resolve",
    "subscribe subscription",
    "previous last",
    "last recent",
    "new latest newest recent",
    "upcoming future soon",
    "organization organisation",
    "user account",
)
SYNONYMS: dict[str, frozenset[str]] = {}
for _group in map(stemmed, _THESAURUS):
    SYNONYMS.update({word: SYNONYMS.get(word, frozenset()) | _group - {word} for word in _group})
IDIOMS = {
    ("look", "like"): "image picture photo",
    ("how", "old"): "birth age",
    ("come", "out"): "release",
    ("came", "out"): "release",
}
# Words that speak of a field without naming it.
IMPLIED = {stem(word): stemmed("name title") for word in ("rename", "retitle")} | {"skip": stemmed("next")}

PEOPLE = stemmed("person user member account owner author customer employee contact assignee")
_NOT_AGENTS = listed(
    "after another answer better chapter character color cover either error filter folder matter never number order"
    " higher lower older newer longer larger bigger smaller greater shorter other over paper rather"
    " server together under weather whether"
)


def names_a_role(word: str) -> bool:
    """Whether the word has the form of a noun for a person: editor, writer, pianist."""
    word = word.removesuffix("s")
    formed = len(word) > 4 and word.endswith(("er", "or", "ist", "tres")) and not word.endswith(("list", "ier"))
    return word in ("who", "whom") or (formed and word not in _NOT_AGENTS)
