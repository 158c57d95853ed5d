"""Which of the documents' words a word of the request may mean."""

import difflib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from sayso.config.apis import ApiConfig
from sayso.openapi.search import stem, stems, words
from sayso_planner.builtin import weights
from sayso_planner.builtin.actions import Action, content, first_sentence, title_of
from sayso_planner.builtin.english import EFFECTS, FILLER, IDIOMS, IMPLIED, PEOPLE, SYNONYMS, names_a_role
from sayso_planner.builtin.paths import segments

Senses = dict[str, float]

_LIST_OF = re.compile(r"\blist of (?:the |all )?([a-z]+s)\b")
_SHORTEST_ROOT = 5
_LEAST_RESEMBLANCE = 0.85


class Vocabulary:
    def __init__(self, actions: Sequence[Action], kinds: set[str], hints: Iterable[ApiConfig]) -> None:
        self.kinds = kinds
        self.verbs = {verb for action in actions if action.operation.write for verb in action.verbs}
        removals = [action for action in actions if action.operation.method == "DELETE"]
        self.undoable = {word.removeprefix("un") for action in removals for word in (*action.subject, *action.verbs)}
        self.people = {kind for kind in kinds if kind in PEOPLE or (kind.endswith("ist") and names_a_role(kind))}
        # Whether "this" can point at something, with nothing said before.
        self.has_current = any("current" in head for action in actions for head in action.heads[:1])
        takers = Counter(kind for action in actions if action.innermost for kind in action.innermost.kinds[:1])
        # How much of the API is about each kind, from 0 to 1.
        self.prominence = {kind: count / max(takers.values()) for kind, count in takers.items()}
        # The words of the fields that a new thing can be given.
        self.initial = {word for action in actions if action.makes for word in action.field_words}
        serials = Counter(
            slot.kinds[0]
            for action in actions
            for slot in action.slots
            if slot.in_path and slot.kinds and slot.is_serial
        )
        # The kind that "#5" means when no noun says.
        self.numbered = max(serials, key=serials.__getitem__, default="")
        self._known = {word for action in actions for word in action.words} | self.verbs
        for action in actions:
            for slot in action.slots:
                choices = [word for choice in slot.choices for word in stems(str(choice))]
                self._known.update(slot.words, choices)
                if "update" in action.effects and slot.is_switch:
                    # A state that a verb brings about, such as "archived", unlike one such as "private".
                    states = [str(choice).lower() for choice in slot.choices] or words(slot.name)[-1:]
                    self.verbs.update(
                        stem(state) for state in states if state.endswith(("ed", "open", "complete", "done"))
                    )
        self._by_start: dict[str, list[str]] = defaultdict(list)
        for word in sorted(self._known):
            self._by_start[word[:2]].append(word)
        self._aliases = _learn_aliases(actions, kinds)
        # The operators' synonyms. Each may be several words long.
        self.phrases: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for idiom, meant in IDIOMS.items():
            if known := [word for word in stems(meant) if word in self._known]:
                self.phrases[idiom] += known
        for hint in hints:
            for word, others in hint.synonyms.items():
                for other in others:
                    self.phrases[tuple(stems(other))] += stems(word)

    def senses(self, word: str) -> Senses:
        root = stem(word.removesuffix("'s"))
        senses = dict.fromkeys(self._relatives(root), weights.SAME_ROOT)
        senses |= dict.fromkeys(SYNONYMS.get(root, frozenset()) & self._known, weights.SYNONYM)
        if word.startswith("re") and stem(word[2:].lstrip("-")) in self.verbs and root not in self._known:
            senses[stem(word[2:].lstrip("-"))] = weights.AGAIN
        senses |= dict.fromkeys(IMPLIED.get(root, ()), 1)
        if root in self._known or root in EFFECTS:
            senses[root] = 1
        if not senses and root not in self._aliases:
            senses = dict.fromkeys(self._respelt(root), weights.MISSPELT)
        for sense, strength in [*senses.items(), (root, 1)]:
            if (alias := self._aliases.get(sense)) and not word.endswith("ing"):
                senses[alias] = max(strength, senses.get(alias, 0))
        for longer, alias in self._aliases.items():
            if alias == root and longer.startswith(root):
                senses[longer] = 1
        return senses

    def is_kind(self, root: str) -> bool:
        return self._aliases.get(root, root) in self.kinds

    def _relatives(self, root: str) -> list[str]:
        """`birth` and `birthday`; `assign` and `assignee`."""
        if len(root) < _SHORTEST_ROOT or root in self.kinds:
            return []
        near = (word for word in self._by_start.get(root[:2], []) if len(word) >= _SHORTEST_ROOT)
        return [word for word in near if word.startswith(root) or (root.startswith(word) and root not in self._known)]

    def _respelt(self, root: str) -> list[str]:
        if len(root) <= _SHORTEST_ROOT:
            return []
        return difflib.get_close_matches(root, self._by_start.get(root[:2], []), 1, _LEAST_RESEMBLANCE)


def _learn_aliases(actions: Sequence[Action], kinds: set[str]) -> dict[str, str]:
    """Other words that a document's own prose uses for the nouns of its paths."""
    in_paths = {word for action in actions for segment in segments(action.operation.path) for word in segment.words}
    uses: Counter[str] = Counter()
    votes: Counter[tuple[str, str]] = Counter()
    aliases = {}
    for action in actions:
        operation = action.operation
        prose = f"{title_of(operation)}. {first_sentence(operation.description[:300])}".lower()
        nouns = {word for segment in segments(operation.path) for word in segment.words} & kinds
        for word in set(content(prose)):
            uses[word] += 1
            # A longer form of the noun: `configuration` for `/config`.
            votes.update(
                (word, noun) for noun in nouns if word != noun and noun in (word[: len(noun)], word[-len(noun) :])
            )
        # The second half of its name: `credit card` for `/credit`.
        pairs = {(stem(second), stem(first)) for first, second in pairwise(words(prose)) if second not in FILLER}
        votes.update((word, noun) for word, noun in pairs if noun in kinds and word not in kinds and len(word) > 2)
        for listed in _LIST_OF.findall(prose):
            if len(action.kinds) == 1 and listed not in FILLER | {"objects"} and stem(listed) not in in_paths:
                aliases[stem(listed)] = next(iter(action.kinds))
    for (word, noun), count in votes.items():
        longer = noun in word
        if count > uses[word] / 2 and count > (1 if longer else max(uses[noun] / 3, 2)):
            aliases[word] = noun
            if not longer:
                aliases |= dict.fromkeys([noun[0] + word[0], f"{noun[0]}{word[0]}s"], noun)
    return aliases
