"""Ranks the readings of each clause of a request."""

import math
from dataclasses import dataclass

from sayso_planner.builtin import weights
from sayso_planner.builtin.actions import Action
from sayso_planner.builtin.clauses import Clause, split
from sayso_planner.builtin.english import EFFECTS, EVERY, SEARCH_VERBS, SELECTORS
from sayso_planner.builtin.filling import Filler
from sayso_planner.builtin.fitting import asks_for, explained_by, unsaid, verb_fit
from sayso_planner.builtin.index import Index
from sayso_planner.builtin.mentions import mentions_in
from sayso_planner.builtin.picks import cues_of
from sayso_planner.builtin.readings import Found, Given, Node, Option, Reading, Support
from sayso_planner.builtin.scene import Scene
from sayso_planner.builtin.tokens import MOST_TOKENS, tokenize


class TooLongError(Exception):
    pass


@dataclass(frozen=True)
class Part:
    """One thing that the request asks for."""

    text: str
    # Where it ends in the request.
    end: int
    clause: Clause
    # The best first, and one for each route.
    readings: list[Reading]

    @property
    def is_request(self) -> bool:
        return self.clause.negated or (bool(self.readings) and (self.clause.verb is not None or self.clause.question))

    @property
    def is_whole(self) -> bool:
        return bool(self.readings) and self.readings[0].is_whole


def understand(index: Index, request: str, context: str = "", pins: dict[str, str] | None = None) -> list[Part]:
    """`context` is an earlier request, which "it" and "there" may refer to."""
    text = f"{request}\n{context}"
    tokens = tokenize(text, index.vocabulary)
    count = sum(token.start < len(request) for token in tokens)
    if count > MOST_TOKENS:
        raise TooLongError
    clauses = split(tokens, range(count), index.vocabulary)
    background = split(tokens, range(count, len(tokens)), index.vocabulary)
    mentions = {clause: mentions_in(clause, tokens, text) for clause in (*clauses, *background)}
    for clause in clauses:
        named = [mention for mention in mentions_in(Clause(clause.name), tokens, text) if mention.named]
        mentions[clause] += sorted(named, key=lambda mention: -len(mention.span))[:1]
    parts: list[Part] = []
    for place, clause in enumerate(clauses):
        scene = Scene(tokens, clause, mentions[clause], index.vocabulary, pins or {})
        others = [*reversed(clauses[:place]), *clauses[place + 1 :], *reversed(background)]
        borrowed = [
            mention
            for other in others[:4]
            for mention in mentions[other]
            if mention.cost < weights.KNOWN_AS_VALUE
            # A later clause lends its place ("in ..."), but its object only to a bare verb: "close and lock 2".
            and (other not in clauses[place + 1 :] or mention.preposition or mention.is_pair or len(scene.places) == 1)
        ]
        earlier = [part.readings[0].node for part in parts if part.readings]
        readings = (
            [] if clause.negated or not scene.places else _rank(index, scene, Filler(index, scene, earlier, borrowed))
        )
        end = max((tokens[at].end for at in clause.span if tokens[at].form != "mark"), default=0)
        if scene.places:
            parts.append(Part(request[tokens[scene.places[0]].start : end], end, clause, readings))
    return parts


def _rank(index: Index, scene: Scene, filler: Filler) -> list[Reading]:
    readings: list[Reading] = []
    floor = -math.inf
    for promise, action, base in _candidates(index, scene):
        if promise < floor:
            break
        found = [reading for option in filler.goal(action, base) if (reading := _reading(scene, action, option))]
        settled = action.operation.write and any(reading.is_whole and reading.is_complete for reading in found)
        floor = max(floor, promise - (weights.SETTLED_GAP if settled else weights.GOAL_GAP))
        readings += found
    best: dict[tuple[str, ...], Reading] = {}
    for reading in sorted(readings, key=lambda reading: -reading.score):
        best.setdefault(tuple(node.action.key for node in reading.node.walk()), reading)
    return list(best.values())


def _candidates(index: Index, scene: Scene) -> list[tuple[float, Action, Support]]:
    """The operations that are worth filling in, by their words alone."""
    verb = scene.clause.verb
    senses = {sense for place in scene.places for sense in scene.tokens[place].senses}
    pair = any(mention.is_pair for mention in scene.mentions)
    ranked = []
    for action in index.actions:
        if (fit := verb_fit(scene, action)) is None:
            continue
        base = explained_by(scene, action)
        if verb is not None:
            # "Recommend" asks for any read, but above all for one of that name.
            particular = not action.operation.write and base.credit.get(verb, 0) == 1
            base = Support(credit={**base.credit, verb: fit}, bonus=weights.ASKED_FOR * particular)
        promise = scene.score(base) - unsaid(scene, action, base)
        promise += sum(
            scene.tokens[place].worth * (1 - base.credit.get(place, 0))
            for place in scene.said(senses & action.field_words)
        )
        promise += 0 if action.operation.write else 2 * asks_for(scene, action, set())
        promise += weights.FITTING_FORM * (pair and any(slot.partner for slot in action.slots))
        ranked.append((promise - sum(slot.required for slot in action.slots) / 20, action, base))
    ranked.sort(key=lambda entry: -entry[0])
    return ranked[: weights.GOALS]


def _reading(scene: Scene, action: Action, option: Option) -> Reading | None:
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
    if write and not action.slots and action.operation.method != "DELETE" and verb_fit(scene, action) == 1:
        # An operation that takes nothing has one possible object, so any of the API's words will do for it.
        known = [place for place in scene.places if scene.tokens[place].senses and place != scene.clause.verb]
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
    if action.heads or "update" not in action.effects:
        lists = [fill for slot, fill in node.fills.items() if slot.many and slot.opaque and isinstance(fill, Given)]
        return -weights.DEPRECATED * (
            action.operation.method == "DELETE" and any(len(fill.values) == 1 for fill in lists)
        )
    return -weights.WHOLE_RECORD - weights.MISSING_VALUE * (not fields and action.operation.body is not None)


def _fit_of_read(scene: Scene, node: Node, support: Support) -> float:
    action = node.action
    ignored = {place for _, mention in node.mentions() for place in cues_of(scene, mention)} | support.taken
    asked = asks_for(scene, action, ignored)
    fit = weights.ASKED_FOR * asked + weights.SAME_SPELLING * scene.has(
        frozenset(action.operation.path.split("/")[-1:])
    )
    searches = action.search is not None and not scene.means(scene.clause.verb, SEARCH_VERBS)
    if searches or not action.heads:
        plural = any(scene.tokens[place].word.endswith("s") for place in scene.said(action.kinds).keys() - ignored)
        by_name = searches or any(isinstance(fill, Found) and fill.pick.names for fill in node.fills.values())
        fit -= weights.ONE_FOR_MANY * (plural and (by_name or not action.search))
        fit -= weights.UNSAID_SEARCH if searches else weights.WHOLE_RECORD * (asked < 1 and not action.search)
    return fit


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
    if action.operation.method != "DELETE" and not action.makes and any(not slot.required for slot in node.fills):
        return False
    if action.heads:
        return (
            unsaid(scene, action, support)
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
