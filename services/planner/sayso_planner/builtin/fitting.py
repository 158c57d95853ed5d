"""How well an operation's own words fit a clause, apart from its values."""

from sayso_planner.builtin import weights
from sayso_planner.builtin.actions import Action
from sayso_planner.builtin.english import (
    EFFECTS,
    EMPTYING_VERBS,
    EVERY,
    PLAIN_READS,
    PREPOSITIONS,
    SEARCH_VERBS,
    SELF,
    STOPPING,
)
from sayso_planner.builtin.readings import Support
from sayso_planner.builtin.scene import Scene
from sayso_planner.builtin.slots import ITEM

_MINE = SELF - {"me"}


def explained_by(scene: Scene, action: Action, phrase: range | None = None) -> Support:
    credit = {}
    for place in scene.places_in(phrase):
        token = scene.tokens[place]
        if place == scene.clause.verb and ("read" not in scene.clause.effects or token.word in PLAIN_READS):
            continue
        # "The editor" is whom a read returns, not its place, a name searched for or what a write needs.
        words = action.words if not token.role else {} if action.operation.write or action.search else action.subject
        shares = (strength * words.get(sense, 0) for sense, strength in token.senses.items())
        if share := 1 if action.own and token.word in _MINE else max(shares, default=0):
            credit[place] = share
    return Support(credit=credit)


def verb_fit(scene: Scene, action: Action) -> float | None:
    """How well the clause's verb asks for the action. 0 if only a field could explain it; None if nothing could."""
    clause, operation = scene.clause, action.operation
    if clause.verb is None or clause.question:
        return None if operation.write else 0
    verb = scene.tokens[clause.verb]
    if not operation.write:
        return 1 if "read" in clause.effects else None
    if verb.word in STOPPING and any(slot.required and "off" in slot.choices for slot in action.slots):
        return 1
    by_field = 0 if "update" in action.effects and not clause.effects & {"read", "delete"} else None
    if clause.undoes:
        undoes = operation.method == "DELETE" or any(word.startswith("un") for word in action.verbs)
        undone = {
            *(word for head in action.heads for word in head),
            *(word.removeprefix("un") for word in action.verbs),
            # "Unsave", for "Remove saved items".
            *(word for word in action.subject if "add" in EFFECTS.get(word, ()) and word not in action.kinds),
        }
        return 1 if undoes and verb.means(undone) else by_field
    if shared := clause.effects & action.effects:
        # "Add" suits an operation that is itself called "add" better than one called "pin".
        stated = {effect for word in action.verbs for effect in EFFECTS.get(word, ())}
        return (
            1
            if shared & stated or not action.verbs or operation.method in ("PATCH", "DELETE")
            else weights.GENERAL_VERB
        )
    particular = action.verbs - {word for word in action.verbs if EFFECTS.get(word, frozenset()) & {"read", "delete"}}
    if strength := verb.means(particular | (action.verbs & SEARCH_VERBS)):
        return strength * (weights.LOOSE_VERB if action.effects == {"replace"} else 1)
    # "Print the next" may ask for `/printer/next`.
    around = {word for words, _ in action.qualifiers for word in words}
    if not clause.effects and operation.method != "DELETE" and any(f"{sense}er" in around for sense in verb.senses):
        return weights.GENERAL_VERB
    return weights.LOOSE_VERB if by_field is not None and "add" in clause.effects else by_field


def unsaid(
    scene: Scene, action: Action, support: Support, sought: frozenset[str] = frozenset(), phrase: range | None = None
) -> float:
    """The cost of the operation's words that the clause, or one phrase of it, lacks.

    `sought` are kinds that a name stands for.
    """
    operation = action.operation
    senses = dict.fromkeys(sought, 1.0)
    for place in _object_of(scene) if action.makes else scene.places_in(phrase):
        if place not in support.taken and not (operation.write and _describes(scene, place)):
            for sense, strength in scene.tokens[place].senses.items():
                senses[sense] = max(strength, senses.get(sense, 0))

    def share(words: tuple[str, ...]) -> float:
        return sum(senses.get(word, 0) for word in words) / len(words)

    cost = sum(
        weight * (1 - scene.share_said(words))
        for words, weight in action.qualifiers
        if not sought or weight > weights.UNSAID_NOUN or operation.write
    )
    cost *= 1 if operation.write else weights.READ_QUALIFIER
    if action.heads:
        said = max(map(share, action.heads))
        # To put someone in a thing is to make them its member.
        if operation.write and (
            (action.heads[0] == ("member",) and scene.clause.effects & {"add", "delete"}) or is_its_verb(scene, action)
        ):
            said = max(said, weights.RESULT_FOR_HEAD)
        # What a read returns can stand for its name, though less well. A whole record holds too much to tell.
        if not operation.write and (action.own or all(supply.many or supply.nested for supply in action.supplies)):
            results = (
                strength * action.subject.get(word, 0)
                for word, strength in senses.items()
                if word not in action.kinds
                or any(slot.in_path and slot.kinds and word not in slot.kinds for slot in action.slots)
            )
            said = max(said, max(results, default=0) * weights.RESULT_FOR_HEAD)
        cost += weights.UNSAID_HEAD * (1 - said)
    if action.own and not operation.write and not _is_personal(scene, phrase):
        cost += weights.UNSAID_SELF
    if operation.deprecated or any(slot.keys[:1] == (ITEM,) for slot in action.slots[:3]):
        cost += weights.DEPRECATED
    if _empties(action) and not scene.has(EVERY) and not scene.means(scene.clause.verb, EMPTYING_VERBS):
        cost += weights.UNSAID_HEAD
    return cost


def _describes(scene: Scene, place: int) -> bool:
    """ "The plant now growing" does not ask for anything to grow."""
    before = scene.tokens[place - 1] if place > scene.clause.span.start else None
    after_noun = before is not None and (before.kind or before.word in ("now", "currently", "am", "is"))
    return after_noun and scene.tokens[place].word.endswith("ing") and not scene.tokens[place].kind


def _is_personal(scene: Scene, phrase: range | None) -> bool:
    """ "The current order" is as much the caller's as "my order" is."""
    return any(scene.tokens[p].word in _MINE or scene.means(p, ("current",)) for p in scene.places_in(phrase))


def is_its_verb(scene: Scene, action: Action) -> bool:
    verbs = {verb.removeprefix("un") if scene.clause.undoes else verb for verb in action.verbs if verb not in EFFECTS}
    return bool(scene.means(scene.clause.verb, verbs))


def _object_of(scene: Scene) -> list[int]:
    """What is to be made stands before any preposition: "add a note to the order" makes no order."""
    places = range(scene.clause.verb or 0, scene.clause.span.stop)
    stop = next(
        (p for p in places if scene.tokens[p].word in PREPOSITIONS and p not in scene.clause.silent), places.stop
    )
    return [place for place in scene.places if place < stop]


def asks_for(scene: Scene, action: Action, ignored: set[int]) -> float:
    """How far the first noun phrase of a question is what the operation returns."""
    places = [
        p for p in scene.places if p not in ignored and p != scene.clause.verb and scene.tokens[p].worth == weights.WORD
    ]
    run = [place for offset, place in enumerate(places) if place == places[0] + offset]
    senses = [sense for place in run for sense in scene.tokens[place].senses.items()]
    return max((strength * action.subject.get(word, 0) for word, strength in senses), default=0)


def _empties(action: Action) -> bool:
    return action.operation.method == "DELETE" and "all" in action.subject
