"""Where fitting starts: whether each general feature speaks for or against a reading, and roughly how strongly.

A few hundred requests cannot settle 800 weights, so each is pulled towards its value here, or towards zero.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Prior:
    means: dict[str, float]
    # The L2 penalties, for the features that have a mean and for the others.
    penalty: float
    other_penalty: float


def _means(groups):
    return {name: value for value, names in groups.items() for name in names.split()}


_WORDS = _means(
    {
        2: "own:noun:exact verb:same:specific verb-word:specific:noun:exact said:title verb:agrees",
        1.5: "own:path:exact own:title:exact own:noun:near topic:noun:exact verb:near:specific",
        1: """own:path:near own:title:near own:field:exact topic:path:exact topic:title:exact topic:noun:near
        head:noun verb:same:general said:whole-noun verb-word:specific:title:exact verb-word:specific:field:exact
        verb-word:specific:noun:near undone:noun:delete undone:field:update""",
        0.5: "own:text:exact own:field:near own:detail:exact other:noun:exact verb:near:general",
        -1: """admin definite:create unsaid:noun unsaid:in-noun unsaid:path verb:milder verb:another:general
        verb:another:specific verb:opposes""",
        -2.5: "deprecated",
        -2: "verb:delete:update verb:delete:upsert verb:create:update unsaid:all asks:nobody",
        -0.5: "unsaid:title unsaid:whole-noun",
    }
)
_VALUES = _means(
    {
        3: "named cue:form lookup:searches-member",
        2: """cue:before cue:linked cue:after cue:link by-form format-fits id-fits pattern cue:assigned cue:kind
        cue:pair text:quoted sentence text:after=saying text:after=: path:left path:right made lookup:own""",
        1: """answers recipient:True cue:sort
        parent:possessive object:target:True looked-up:beside only-field by-unit by-type example cue:verb cue:head
        cue:described name:quoted name:capitals target:possessive choice:exact choice:stem choice:cued flag:exact
        parent:after=in borrowed:subject borrowed:person person:capitals lookup:searches:value lookup:searches:path
        lookup:words lookup:picks lookup:mine=True:True lookup:same-list lookup:empties left-in:text left-in:detail
        search:quoted looked-up:capitals looked-up:quoted""",
        0.5: "lookup:noun lookup:prefix lookup:people lookup:key",
        0: "required preset entry",
        -0.5: """span:length left:write:unknown left:read:unknown cue:near lookup:name:one lookup:mine=False:True""",
        -1: """span:joins-names left:write:known left:read:known left:reason left-in:field span:known span:inflected
        span:cuts-phrase slot:unsaid slot:outer-unsaid rival:before rival:after plain:own:uncued over-default lookups
        lookup:mine=True:False lookup:name:unsaid lookup:described:unsaid lookup:inside:unsaid lookup:pick:unsaid
        lookup:noun:unsaid lookup:bare:unsaid lookup:name:part lookup:noun:write lookup:noun:read lookup:optional
        choice:depth choice:names-operation choice:general-verb span:holds-preposition span:holds-value flag:depth
        verb:unexplained""",
        -2: """recipient:False
        flag:by-verb:create choice:by-verb:create left:write:noun left:read:noun left:capital missing
        changes-nothing lookup:inside-earlier lookup:deprecated span:cuts-capitals span:cuts-list span:cuts-quantity
        span:function-words plain:borrowed:uncued uncued:optional flag:unsaid plain:field-words dangling
        looked-up:text opaque:not-id span:product""",
        -4: "left:quoted",
        -3: """left:value plain:operation-words marked:operation-words lookup:bare:write lookup:bare:read
        lookup:unscoped object:parent:True object:parent:False pair:whole pair:apart""",
    }
)

SHORTLIST = Prior(_WORDS, 1, 2)
READING = Prior(_WORDS | _VALUES, 2, 3)
_DOUBTS = {
    1: "base share clean",
    -0.5: "left:text value:uncued-name value:plain value:uncued value:nested keyword:near unfilled reason:field",
    -1.5: "left:other left:detail left:reason left:modifier left:after-preposition empty-body",
    -2.5: "left:field dangling cuts-text concession value:run-on",
}
VALUES = Prior(_means(_DOUBTS), 1.5, 2)
OPERATION = Prior({"odds": 1, "base": 0}, 0.5, 1)
