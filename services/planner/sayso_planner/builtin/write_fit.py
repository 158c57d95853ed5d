"""Whether a clause really asks for a write, and whether that is only a guess."""

from sayso_planner.builtin import weights
from sayso_planner.builtin.english import EFFECTS, EMPTYING_VERBS, stemmed
from sayso_planner.builtin.fitting import is_its_verb, unsaid, verb_fit
from sayso_planner.builtin.phrases import nouns_of, phrase_of
from sayso_planner.builtin.readings import Found, Given, Made, Node, Support
from sayso_planner.builtin.scene import Scene

_HOLLOWING = stemmed("clear empty")


def fit_of_write(scene: Scene, node: Node, support: Support) -> float | None:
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
    if any(rule(scene, node) for rule in (_is_nameless, _takes_the_new_for_old, _misses_the_new_thing, _overdoes_it)):
        return None
    if _runs_backwards(scene, node):
        return -weights.OTHER_PLACE - weights.BESIDE_ANOTHER_NOUN
    if action.heads or "update" not in action.effects:
        lists = [fill for slot, fill in node.fills.items() if slot.many and slot.opaque and isinstance(fill, Given)]
        return -weights.DEPRECATED * (
            action.operation.method == "DELETE" and any(len(fill.values) == 1 for fill in lists)
        )
    return -weights.WHOLE_RECORD - weights.MISSING_VALUE * (not fields and action.operation.body is not None)


def is_guess(scene: Scene, node: Node, support: Support) -> bool:
    action = node.action
    optional = [slot for slot in node.fills if not slot.required and not (slot.opaque and action.heads)]
    plain = bool(optional) or (is_its_verb(scene, action) and not any(slot.required for slot in node.fills))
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


def _is_nameless(scene: Scene, node: Node) -> bool:
    """ "Move" or "add" asks for an operation with a verb of its own only along with a word for that operation."""
    action = node.action
    general = (
        scene.clause.effects and not scene.means(scene.clause.verb, action.verbs) and action.verbs - EFFECTS.keys()
    )
    heads = {word for head in action.heads for word in head}
    return bool(general and heads) and action.effects >= {"update", "add"} and not scene.said(heads)


def _takes_the_new_for_old(scene: Scene, node: Node) -> bool:
    """ "Create a plot with ..." acts on no plot that is there already."""
    action, verb, nouns = node.action, scene.clause.verb, nouns_of(scene)
    if (
        verb is None
        or scene.clause.effects != {"create"}
        or not nouns
        or not action.innermost
        or action.innermost.target
    ):
        return False
    start, last = phrase_of(scene, nouns[0]).start, nouns[0][-1]
    new = start == verb + 1 and scene.tokens[start].word in ("a", "an") and not scene.means(last, action.kinds)
    ends = last + 1 in scene.clause.span and scene.tokens[last + 1].worth != weights.WORD
    return new and ends and bool(scene.means(last, action.innermost.kinds[:1]))


def _misses_the_new_thing(scene: Scene, node: Node) -> bool:
    """What a new thing is to contain goes nowhere else."""
    return scene.clause.fills and not any(isinstance(fill, Made) for fill in node.fills.values())


def _overdoes_it(scene: Scene, node: Node) -> bool:
    """To empty a thing is not to delete it."""
    all_of_them = any(found.pick.every for found in node.found)
    return bool(scene.means(scene.clause.verb, _HOLLOWING)) and not node.action.heads and not all_of_them


def _runs_backwards(scene: Scene, node: Node) -> bool:
    """In "add A to B", A is not what gets added to."""
    to = [place for place in scene.clause.span if scene.tokens[place].word in ("to", "into")]
    if not to or "add" not in scene.clause.effects & node.action.effects or node.action.operation.method != "POST":
        return False
    holder = node.fills.get(node.action.innermost) if node.action.innermost else None
    return isinstance(holder, Found) and holder.place in range((scene.clause.verb or 0) + 1, to[0])


def _implied_kinds(scene: Scene, node: Node) -> frozenset[str]:
    """ "It" is of the kind that an earlier clause gave it, and to empty a box is to remove what boxes hold."""
    empties = scene.means(scene.clause.verb, EMPTYING_VERBS) and node.action.innermost is not None
    emptied = [found for found in node.found if empties and found.pick.every]
    meant = [slot for slot, fill in node.fills.items() if fill and (scene.refers_back or fill in emptied)]
    return frozenset(kind for slot in meant for kind in slot.kinds)
