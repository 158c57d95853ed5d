"""Every number that decides between readings. One plain word of the request, fully explained, is worth 1."""

# What explaining a word is worth.
WORD = 1.0
NAME = 1.5  # Quoted, a number, capitalised or spelt like an identifier: surely a value.
UNKNOWN_WORD = 0.6
MINOR_WORD = 0.4  # "my", "first", "all"

# How nearly a word of the request means a word of the document.
AGAIN = 0.95  # "reopen", for "open"
SYNONYM = 0.8
SAME_ROOT = 0.75
MISSPELT = 0.8
ROLE = 0.7  # "who" or "the editor", for a kind of person

# How much of a word an operation explains, by where the document has it.
IN_PATH = 1.0
IN_SUMMARY = 0.85
IN_REPLY = 0.75
IN_ITEMS = 0.4
IN_DESCRIPTION = 0.4
RESULT_FOR_HEAD = 0.65  # Naming what a read returns, rather than the read.
SWALLOWED = 0.6  # A word of the API that is read as part of a value.
GENERAL_VERB = 0.65  # "add" for an operation with a verb of its own.
LOOSE_VERB = 0.6  # "add" for an update that sets a field.

# Evidence that a value belongs to a parameter.
BESIDE_ITS_NOUN = 1.0
PLAIN_WORD_BESIDE = 0.65  # The share of that for a word in lower case, which may only describe the thing.
FIELD_NAMED_ELSEWHERE = 0.7
FITTING_PREPOSITION = 0.5
FITTING_FORM = 0.6
FITTING_PLACE = 0.15
PROMINENT_KIND = 0.1  # A name of no stated kind is likelier to be of one that much of the API is about.
SAME_FORM = 1.0  # In feedback, a value that looks like the one it would replace.
PINNED = 3.0  # The user gave it in answer to a question about this parameter.
ASKED_FOR = 0.6  # The operation returns what the question begins by asking for.

# Costs.
BESIDE_ANOTHER_NOUN = 0.9
ODD_FORM = 0.7
UNKNOWN_AS_VALUE = 0.25
KNOWN_AS_VALUE = 0.9
PART_OF_A_NAME = 1.0
HALF_A_PAIR = 0.9
JOINED_NAME = 0.1
BORROWED = 0.3
MISSING_VALUE = 1.1
SKIPPED_LEVEL = 0.9  # A number in the middle of a path that the request leaves out, and a lookup may tell.
IGNORED_NOUN = 1.5  # A write that has no use for a kind of thing that the request names.
LOOSE_NOUN = 0.7  # A thing that a read's request speaks of, and that none of its calls finds.
IGNORED_WORD = 0.4  # A reading that has no use for one of the API's own words.
UNSAID_HEAD = 0.9  # The request has no word for what the operation is about.
UNSAID_QUALIFIER = 0.45
READ_QUALIFIER = 0.6  # The share of these costs that a read bears.
UNSAID_NOUN = 0.2  # It gives a value, but not the noun for it.
UNSAID_SEARCH = 0.55
UNSAID_SELF = 0.3
ASSUMED_SELF = 0.5
LOOKUP = 0.35
INCIDENTAL = 0.5  # A person who is merely mentioned in a record, for a word such as "who".
NAME_LOOKUP = 0.15
UNSCOPED_LIST = 0.25
FOREIGN_LIST = 0.15
FAR_LIST = 0.65  # A list of everything, where there is one of just the right place.
KNOWN_AS_SEARCH = 0.45
TIE_BREAK = 0.01
OTHER_PLACE = 1.2  # Looking for a thing in one place, to use it in another.
DEPRECATED = 0.5  # Also the form of an operation that takes a whole batch.
WHOLE_RECORD = 0.3  # Reading or editing a record, where another operation may be for just what was asked.
SAME_SPELLING = 0.1
UNGROUNDED = 2.0  # A read that explains nothing but a name.
ONE_FOR_MANY = 0.9  # One record, where the request asks for things in the plural.
INNER_LIST = 0.2

# Decisions.
EXPLAINED = 0.3  # Below this share, a word is left over.
GUESS = 0.7  # With this much unsaid, a write is a guess.
SPENT = 0.8  # Above this share, a word sets no flag.
UNSAID_LIST = 0.81  # With more than this unsaid, a list is not the one meant.
CLEAR_LEAD = 0.25  # A reading must lead a different one by this much to be taken without a doubt.
CLEAR_LEAD_OVER_ANOTHER_API = 0.9
LEAST_SHARE_OF_READ = 0.4
LEAST_SHARE_OF_WRITE = 0.55  # Below this, a write is not even asked about.

# Bounds of the search.
MENTIONS = 40
GOALS = 20
GOAL_GAP = 3.5  # Operations this far behind by their words alone are not filled in,
SETTLED_GAP = 1.0  # or this far behind one that has explained the whole of a write.
BEAM = 3
LOOKUP_BEAM = 2
CHAIN = 3
NOUNS = 6
RIVALS = 4  # Kinds that one name may be looked up as,
RIVALS_AT_ONCE = 2  # and how many in one round, unless a write hangs on it.
