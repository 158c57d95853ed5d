"""Scores one filled operation as a reading of its clause."""

from sayso_planner.builtin import weights
from sayso_planner.builtin.actions import Action
from sayso_planner.builtin.english import (
    EFFECTS,
    EMPTYING_VERBS,
    EVERY,
    QUESTION_WORDS,
    SEARCH_VERBS,
    SELECTORS,
    listed,
)
from sayso_planner.builtin.fitting import asks_for, is_its_verb, unsaid, verb_fit
from sayso_planner.builtin.phrases import nouns_of, phrase_of, runs
from sayso_planner.builtin.picks import cues_in
from sayso_planner.builtin.readings import Found, Given, Made, Node, Option, Reading, Support
from sayso_planner.builtin.scene import Scene

_ALTERNATIVES = listed("or versus vs")
_PARTICULARS = listed("when where how")


def reading_of(scene: Scene, action: Action, option: Option) -> Reading | None:
    support, write = option.support, action.operation.write
    node = Node(action, option.fills)
    fit = _fit_of_write(scene, node, support) if write else _fit_of_read(scene, node, support)
    if fit is None:
        return None
    # Naming a thing goes half way to saying its kind.
    named = [
        kind for slot, fill in node.fills.items() if isinstance(fill, Found) and not slot.in_path for kind in slot.kinds
    ]
    lacking = (unsaid(scene, action, support) + unsaid(scene, action, support, frozenset(named))) / 2
    if write and not node.fills and action.operation.method != "DELETE" and _is_particular(scene, action):
        # A call that is given nothing has one possible object, so any of the API's words will do for it.
        known = [place for place in scene.places if scene.tokens[place].senses and place != scene.clause.verb]
        known = [place for place in known if not (action.slots and scene.tokens[place].kind)]
        support += Support(credit=dict.fromkeys(known if len(known) <= 2 else (), weights.IN_DESCRIPTION))
    words = [place for place in scene.places if scene.tokens[place].worth > weights.MINOR_WORD] or scene.places
    share = sum(scene.tokens[p].worth * support.credit.get(p, 0) for p in words) / sum(
        scene.tokens[p].worth for p in words
    )
    if not write and not _is_grounded(scene, node, support):
        share, fit = 0, fit - weights.UNGROUNDED
    leftover = [p for p in scene.places if support.credit.get(p, 0) < weights.EXPLAINED and _matters(scene, p, node)]
    fit -= weights.IGNORED_NOUN * (write and any(scene.tokens[place].kind for place in leftover))
    fit -= weights.IGNORED_WORD * any(_is_telling(scene, place) for place in leftover)
    texts = tuple(scene.tokens[place].text for place in leftover)
    guessed = write and _is_guess(scene, node, support)
    return Reading(node, scene.score(support) + fit - lacking - weights.UNSAID_NOUN * guessed, share, texts, guessed)


def _is_particular(scene: Scene, action: Action) -> bool:
    return (verb_fit(scene, action) or 0) >= (weights.SYNONYM if not scene.clause.effects else 1)


def _fit_of_write(scene: Scene, node: Node, support: Support) -> float | None:
    """None unless the verb asks for the write, or for a field that it sets."""
    action, clause = node.action, scene.clause
    fields = [slot for slot, fill in node.fills.items() if fill and not slot.in_path]
    by_verb = verb_fit(scene, action) or 0
    if by_verb <= weights.LOOSE_VERB and action.effects != {"replace"}:
        explained = clause.verb is not None and support.credit.get(clause.verb, 0) > weights.LOOSE_VERB
        if clause.undoes:
            fields = [slot for slot in fields if slot.shape.type == "boolean"]
        elif by_verb:
            fields = [slot for slot in fields if not slot.is_name]
        if not fields or not (by_verb or explained or "update" in clause.effects):
            return None
    if _runs_backwards(scene, node) or _misses_the_new_thing(scene, node):
        return -weights.OTHER_PLACE - weights.BESIDE_ANOTHER_NOUN
    if action.heads or "update" not in action.effects:
        lists = [fill for slot, fill in node.fills.items() if slot.many and slot.opaque and isinstance(fill, Given)]
        return -weights.DEPRECATED * (
            action.operation.method == "DELETE" and any(len(fill.values) == 1 for fill in lists)
        )
    return -weights.WHOLE_RECORD - weights.MISSING_VALUE * (not fields and action.operation.body is not None)


def _misses_the_new_thing(scene: Scene, node: Node) -> bool:
    """What a new thing is to contain goes nowhere else."""
    return scene.clause.fills and not any(isinstance(fill, Made) for fill in node.fills.values())


def _runs_backwards(scene: Scene, node: Node) -> bool:
    """In "add A to B", A is not what gets added to."""
    to = [place for place in scene.clause.span if scene.tokens[place].word in ("to", "into")]
    if not to or "add" not in scene.clause.effects & node.action.effects or node.action.operation.method != "POST":
        return False
    targets = [fill for slot, fill in node.fills.items() if slot.target and isinstance(fill, Found)]
    return any(fill.place in range(scene.clause.verb or 0, to[0]) for fill in targets)


def _fit_of_read(scene: Scene, node: Node, support: Support) -> float:
    action = node.action
    ignored = cues_in(scene, node) | support.taken
    described = {place for noun in runs(support.claimed) for place in range(phrase_of(scene, noun).start, noun[-1] + 1)}
    asked = asks_for(scene, action, ignored | (described if scene.has(_PARTICULARS) else set()))
    fit = weights.ASKED_FOR * asked + weights.SAME_SPELLING * scene.has(
        frozenset(action.operation.path.split("/")[-1:])
    )
    # The read itself answers for one of the things spoken of. Each of the others needs a lookup or a name.
    loose = [noun for noun in nouns_of(scene) if (ignored | support.claimed).isdisjoint(noun)]
    answered = any(
        scene.means(noun[-1], action.subject if scene.tokens[noun[-1]].role else action.words) for noun in loose
    )
    fit -= weights.LOOSE_NOUN * (len(loose) - answered)
    # "When did the newest one open?" asks about one of a list's things, not for the list.
    if scene.has(_PARTICULARS) and any(supply.many and not supply.nested for supply in action.supplies):
        nouns = scene.said(action.kinds).keys() - ignored - support.claimed
        fit -= (weights.ONE_FOR_MANY + weights.ASKED_FOR * asked) * any(_is_one(scene, place) for place in nouns)
    # A check answers yes or no.
    fit -= weights.UNSAID_HEAD * (scene.has(QUESTION_WORDS - {"whether"}) and action.is_check)
    searches = action.search is not None and not scene.means(scene.clause.verb, SEARCH_VERBS)
    if searches or not action.heads:
        plural = any(scene.tokens[place].word.endswith("s") for place in scene.said(action.kinds).keys() - ignored)
        by_name = searches or any(isinstance(fill, Found) and fill.pick.names for fill in node.fills.values())
        fit -= weights.ONE_FOR_MANY * (plural and (by_name or not action.search))
        fit -= weights.UNSAID_SEARCH if searches else weights.WHOLE_RECORD * (asked < 1 and not action.search)
    return fit


def _is_one(scene: Scene, place: int) -> bool:
    run = next(run for run in [*nouns_of(scene), [place]] if place in run)
    return scene.tokens[place].kind and not scene.tokens[run[-1]].word.endswith("s")


def _is_telling(scene: Scene, place: int) -> bool:
    """One of the API's words, or the last word of the clause just after one of its nouns, which is likely a name."""
    ends = place == scene.places[-1] and scene.tokens[place - 1].kind and not scene.tokens[place].word.endswith("ed")
    return scene.tokens[place].worth == weights.WORD or ends


def _matters(scene: Scene, place: int, node: Node) -> bool:
    token = scene.tokens[place]
    if token.word in SELECTORS:
        return token.word not in EVERY or any(
            isinstance(fill, Given) and slot.target for slot, fill in node.fills.items()
        )
    return token.worth > weights.MINOR_WORD


def _is_grounded(scene: Scene, node: Node, support: Support) -> bool:
    """Whether a read rests on more than that some name could be searched for."""
    verb = scene.clause.verb
    # Whatever two things are compared by, their records are the place to look.
    if scene.has(_ALTERNATIVES) and any(len(m.values) > 1 and m.form != "word" for _, m in node.mentions()):
        return True
    words = [
        place for place in scene.places if place not in support.taken and scene.tokens[place].worth > weights.MINOR_WORD
    ]
    words = [place for place in words if place != verb or not scene.means(verb, tuple(EFFECTS))]
    explained = [place for place in words if support.credit.get(place, 0) >= weights.EXPLAINED]
    if (
        verb is None
        and not explained
        and any(
            not scene.tokens[place].is_value
            for place in support.taken
            if scene.tokens[place].worth > weights.MINOR_WORD
        )
    ):
        return len(support.taken) == 1 and not words
    if verb is None and not scene.clause.question:
        return bool(words) and all(support.credit.get(place, 0) > weights.IN_REPLY for place in words)
    return bool(explained) or (
        not words and ((scene.refers_back and bool(node.fills)) or bool(support.credit.keys() - {verb}))
    )


def _is_guess(scene: Scene, node: Node, support: Support) -> bool:
    action = node.action
    if _misses_the_new_thing(scene, node):
        return True
    plain = any(not slot.required for slot in node.fills) or (not node.fills and is_its_verb(scene, action))
    if action.operation.method != "DELETE" and not action.makes and plain:
        return False
    if action.heads:
        return (
            unsaid(scene, action, support, _implied_kinds(scene, node))
            >= weights.GUESS + weights.UNSAID_NOUN * sum(slot.in_path for slot in action.slots) / 2
        )
    named = [
        slot
        for slot, fill in node.fills.items()
        if slot.target
        and isinstance(fill, Given | Found)
        and fill.mention
        and not fill.mention.is_pair
        and fill.mention.span.start in scene.clause.span
    ]
    return bool(scene.clause.effects) and any(not scene.said(slot.kinds) for slot in named)


def _implied_kinds(scene: Scene, node: Node) -> frozenset[str]:
    """ "It" is of the kind that an earlier clause gave it, and to empty a box is to remove what boxes hold."""
    empties = scene.means(scene.clause.verb, EMPTYING_VERBS) and any(slot.target for slot in node.fills)
    return frozenset(
        kind for slot, fill in node.fills.items() if fill and (scene.refers_back or empties) for kind in slot.kinds
    )
