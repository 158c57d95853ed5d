"""How well an operation's own words fit a clause, apart from its values."""

from sayso_planner.builtin import weights
from sayso_planner.builtin.actions import Action
from sayso_planner.builtin.binding import Scene
from sayso_planner.builtin.english import EFFECTS, EMPTYING_VERBS, EVERY, SEARCH_VERBS, SELF
from sayso_planner.builtin.readings import Support


def explained_by(scene: Scene, action: Action, but: frozenset[str] = frozenset()) -> Support:
    credit = {}
    for place in scene.places:
        token = scene.tokens[place]
        if place == scene.clause.verb and scene.clause.effects:
            continue
        shares = (strength * action.words.get(sense, 0) for sense, strength in token.senses.items() if sense not in but)
        if share := 1 if action.own and token.word in SELF else max(shares, default=0):
            credit[place] = share
    return Support(credit=credit)


def verb_fit(scene: Scene, action: Action) -> float | None:
    """How well the clause's verb asks for the action. 0 if only a field could explain it; None if nothing could."""
    clause, operation = scene.clause, action.operation
    if clause.verb is None or clause.question:
        return None if operation.write else 0
    verb = scene.tokens[clause.verb]
    if not operation.write:
        return 1 if "read" in clause.effects else None if clause.effects or not verb.means(tuple(action.subject)) else 0
    by_field = 0 if "update" in action.effects and not clause.effects & {"read", "delete"} else None
    if clause.undoes:
        undoes = operation.method == "DELETE" or any(word.startswith("un") for word in action.verbs)
        undone = {*(word for head in action.heads for word in head), *action.verbs}
        return 1 if undoes and verb.means(undone) else by_field
    if clause.effects & action.effects:
        return 1
    particular = action.verbs - {word for word in action.verbs if EFFECTS.get(word, frozenset()) & {"read", "delete"}}
    if strength := verb.means(particular | (action.verbs & SEARCH_VERBS)):
        return strength
    return weights.LOOSE_VERB if by_field is not None and "add" in clause.effects else by_field


def unsaid(scene: Scene, action: Action, support: Support, sought: frozenset[str] = frozenset()) -> float:
    """The cost of the operation's words that the request lacks. `sought` is a kind that is looked for by name."""
    senses = dict.fromkeys(sought, 1.0)
    for place in scene.clause.span:
        if place not in support.taken and scene.tokens[place].worth:
            for sense, strength in scene.tokens[place].senses.items():
                senses[sense] = max(strength, senses.get(sense, 0))

    def share(words: tuple[str, ...]) -> float:
        return sum(senses.get(word, 0) for word in words) / len(words)

    cost = sum(
        weight * (1 - share(words)) for words, weight in action.qualifiers if not sought or weight > weights.UNSAID_NOUN
    )
    if action.heads:
        said = max(map(share, action.heads))
        # What a read returns can stand for its name, though less well.
        if not action.operation.write:
            said = max(
                said,
                *(senses.get(word, 0) * weight * weights.RESULT_FOR_HEAD for word, weight in action.subject.items()),
            )
        cost += weights.UNSAID_HEAD * (1 - said)
    if action.own and not action.operation.write and not scene.has(SELF):
        cost += weights.UNSAID_SELF
    if action.operation.deprecated:
        cost += weights.DEPRECATED
    if _empties(action) and not scene.has(EVERY) and not scene.means(scene.clause.verb, EMPTYING_VERBS):
        cost += weights.UNSAID_HEAD
    return cost


def asks_for(scene: Scene, action: Action, support: Support) -> float:
    """How far the first noun phrase of a question is what the operation returns."""
    places = [p for p in scene.places if p not in support.taken and scene.tokens[p].worth == weights.WORD]
    places = [place for place in places if place != scene.clause.verb or not scene.clause.effects]
    run = [place for offset, place in enumerate(places) if place == places[0] + offset]
    shares = [
        scene.means(p, (word,)) * weight
        for p in run
        for word, weight in action.subject.items()
        if word in scene.tokens[p].senses
    ]
    return max(shares, default=0)


def _empties(action: Action) -> bool:
    return action.operation.method == "DELETE" and "all" in action.subject
