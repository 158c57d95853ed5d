"""Scores one filled operation as a reading of its clause."""

from sayso_planner.builtin import weights
from sayso_planner.builtin.actions import Action
from sayso_planner.builtin.english import EVERY, SELECTORS
from sayso_planner.builtin.fitting import unsaid, verb_fit
from sayso_planner.builtin.read_fit import fit_of_read, is_grounded
from sayso_planner.builtin.readings import Found, Given, Node, Option, Reading, Support
from sayso_planner.builtin.scene import Scene
from sayso_planner.builtin.write_fit import fit_of_write, is_guess


def reading_of(scene: Scene, action: Action, option: Option) -> Reading | None:
    support, write = option.support, action.operation.write
    node = Node(action, option.fills)
    fit = fit_of_write(scene, node, support) if write else fit_of_read(scene, node, support)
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
    # "Who tends X" is answered by X's people, whatever they do there.
    words = [p for p in words if p in support.credit or p == words[0] or scene.tokens[p - 1].word != "who"]
    share = sum(scene.tokens[p].worth * support.credit.get(p, 0) for p in words) / sum(
        scene.tokens[p].worth for p in words
    )
    if not write and not is_grounded(scene, node, support):
        share, fit = 0, fit - weights.UNGROUNDED
    leftover = [p for p in scene.places if support.credit.get(p, 0) < weights.EXPLAINED and _matters(scene, p, node)]
    fit -= weights.IGNORED_NOUN * (write and any(scene.tokens[place].kind for place in leftover))
    fit -= weights.IGNORED_WORD * any(_is_telling(scene, place) for place in leftover)
    texts = tuple(scene.tokens[place].text for place in leftover)
    guessed = write and is_guess(scene, node, support)
    if guessed and action.operation.method == "PATCH" and all(slot.in_path for slot in node.fills):
        return None
    return Reading(node, scene.score(support) + fit - lacking - weights.UNSAID_NOUN * guessed, share, texts, guessed)


def _is_particular(scene: Scene, action: Action) -> bool:
    return (verb_fit(scene, action) or 0) >= (weights.SYNONYM if not scene.clause.effects else 1)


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
