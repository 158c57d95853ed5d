"""How well a read answers what a clause asks."""

from sayso_planner.builtin import weights
from sayso_planner.builtin.english import EFFECTS, QUESTION_WORDS, SEARCH_VERBS, listed
from sayso_planner.builtin.fitting import asks_for
from sayso_planner.builtin.phrases import nouns_of, phrase_of, runs
from sayso_planner.builtin.picks import cues_in, suits
from sayso_planner.builtin.readings import Found, Given, Node, Support
from sayso_planner.builtin.scene import Scene

_ALTERNATIVES = listed("or versus vs")
_PARTICULARS = listed("when where how")


def fit_of_read(scene: Scene, node: Node, support: Support) -> float:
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
    if any(supply.many and not (supply.nested or supply.single) for supply in action.supplies):
        nouns = scene.said(action.kinds).keys() - ignored - support.claimed
        fit -= (weights.ONE_FOR_MANY + weights.ASKED_FOR * asked) * any(_is_one(scene, place) for place in nouns)
    # A check answers yes or no.
    fit -= weights.UNSAID_HEAD * (scene.has(QUESTION_WORDS - {"whether"}) and action.is_check)
    sought = node.fills.get(action.search) if action.search else None
    if isinstance(sought, Given) and sought.mention and scene.means(scene.clause.verb, SEARCH_VERBS):
        fit += max((suits(scene, supply, sought.mention) for supply in action.supplies), default=0)
    searches = action.search is not None and not scene.means(scene.clause.verb, SEARCH_VERBS)
    if searches or not action.heads:
        plural = any(scene.tokens[place].word.endswith("s") for place in scene.said(action.kinds).keys() - ignored)
        by_name = searches or any(isinstance(fill, Found) and fill.pick.names for fill in node.fills.values())
        fit -= weights.ONE_FOR_MANY * (plural and (by_name or not action.search))
        fit -= weights.UNSAID_SEARCH if searches else weights.WHOLE_RECORD * (asked < 1 and not action.search)
    return fit


def is_grounded(scene: Scene, node: Node, support: Support) -> bool:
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


def _is_one(scene: Scene, place: int) -> bool:
    """Whether the noun is for one thing, of which something is asked: when it was, or what its size is."""
    noun = next((noun for noun in nouns_of(scene) if place in noun), None)
    if noun is None or scene.tokens[noun[-1]].word.endswith("s"):
        return False
    start = phrase_of(scene, noun).start
    governed = start > scene.clause.span.start and scene.tokens[start - 1].word in ("of", "about")
    return governed or (scene.has(_PARTICULARS) and scene.tokens[place].kind)
