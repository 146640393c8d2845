"""What a card must pass before it is stored: its places, its validation, and its duplicates."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple, TypeVar

from gitmem.cards import globs
from gitmem.cards.card import MINED_ORIGINS, MINER, Anchor, Card, Tier
from gitmem.cards.check import Check
from gitmem.cards.fields import field_name, from_fields, split_place, to_fields
from gitmem.cards.likeness import Lookalikes, states_otherwise
from gitmem.cards.merge import CONDITIONS, clashes, differing, id_of, variant_id
from gitmem.cards.scope import default_paths, lineage, scope_of
from gitmem.cards.secrets import find_secret
from gitmem.code.versions import parse
from gitmem.errors import GitmemError
from gitmem.files import native_path, relative_to
from gitmem.git.checkout import Checkout
from gitmem.store.offers import is_placeholder, restates
from gitmem.text import clip, count, one_line
from gitmem.verify.capture import capture
from gitmem.verify.masks import conceal
from gitmem.verify.names import present_names_of

MAX_ANCHOR_LINES = 400


def from_root(typed: str, root: str, folder: str = "") -> str:
    """A typed path as seen from the root. It is taken from `folder` if it names something there."""
    full = os.path.join(os.path.realpath(folder or root), native_path(typed))
    dots = typed.replace(os.sep, "/").split("/")[0] in (".", "..")
    if not typed or "\0" in typed or not (dots or os.path.lexists(full)):
        return typed
    full = os.path.normpath(full)
    # A link is named for itself, not for what it leads to.
    link = os.path.basename(full) if os.path.islink(full) else ""
    path = relative_to(root, full.removesuffix(link))
    if path is None:
        # `/lib` is gitignore's way to say "at the root", whatever else the machine has there.
        if typed[0] == "/" and os.path.lexists(os.path.join(root, typed.strip("/"))):
            return typed
        raise GitmemError(f"{clip(typed, 200)} is outside this repository")
    if not (path := f"{path}/{link}".strip("/")):
        return "."
    return f"{path}/" if typed.endswith(("/", os.sep)) else path


def scope_path(typed: str, checkout: Checkout, folder: str = "") -> str:
    """As `from_root`, for patterns too: in `web/`, if it has any, `*.ts` is `web/**/*.ts`."""
    root, sign = checkout.repo.root, "!" if typed.startswith("!") else ""
    name = typed.removeprefix(sign)
    path, here = from_root(name, root, folder), from_root(".", root, folder)
    if path == name and here != "." and not name.startswith("/") and set(name) & set("*?[{"):
        floating = "" if "/" in name.rstrip("/") else "**/"
        nearer = f"{globs.escape(here)[1:]}/{floating}{name}"
        if any(map(scope_of([nearer], checkout.has).covers, checkout.files)):
            return sign + nearer
    return sign + path


def anchor_at(place: str, checkout: Checkout, folder: str = "") -> Anchor:
    """The evidence at `PATH[:A[-B]]`."""
    typed, first, last = split_place(place)
    path = from_root(typed, checkout.repo.root, folder).strip("/")
    if not checkout.has(path):
        ignored = os.path.lexists(os.path.join(checkout.repo.root, path)) and ".." not in path
        cause = (
            "is ignored by git, so it cannot be evidence" if ignored else "is not in this checkout"
        )
        raise GitmemError(f"{clip(typed, 200)} {cause}")
    if typed == place.strip():
        return Anchor(path)
    if (text := checkout.read(path)) is None:
        raise GitmemError(f"{path} is not a text file of at most 2 MB", "Anchor it with no lines.")
    length = text.removesuffix("\n").count("\n") + 1
    if not 1 <= first <= last <= length:
        raise GitmemError(f"{path} has {count(length, 'line')}, so no lines {first}-{last}")
    if last - first >= MAX_ANCHOR_LINES:
        raise GitmemError(
            f"an anchor may have at most {MAX_ANCHOR_LINES} lines",
            "Anchor just the lines that the lesson rests on.",
        )
    return capture(path, text, first, last)


def typed_card(fields: Mapping[str, Any], checkout: Checkout, folder: str = "") -> Card:
    """A card from fields whose `anchors` are places, with the code there captured."""
    places: list[Any] = []
    others = {}
    for key, value in fields.items():
        items = value if isinstance(value, list) else [value] if value else []
        if field_name(key) == "anchors" and all(isinstance(item, str) for item in items):
            places += filter(None, items)
        elif field_name(key) == "paths" and all(isinstance(item, str) for item in items):
            others[key] = [scope_path(item.strip(), checkout, folder) for item in items]
        else:
            others[key] = value
    card = from_fields(others)
    anchors = tuple(dict.fromkeys(anchor_at(place, checkout, folder) for place in places))
    return card._replace(anchors=(anchors,)) if anchors else card


MAX_ANCHOR_CHARACTERS = 50_000


def admit(
    cards: Sequence[Card], checkout: Checkout, tier: Tier = Tier.PROJECT
) -> tuple[list[Card], dict[int, GitmemError]]:
    """The cards that may be stored, with their ids, and by position why each other one may not."""
    checkout.expect(path.strip("/") for card in cards for path in card.paths + card.anchored_paths)
    passed, refused = [], {}
    faults = pattern_faults(cards)
    for position, card in enumerate(cards):
        try:
            if position in faults:
                raise GitmemError(faults[position])
            card = validate(
                card._replace(base={}, miner=MINER if card.origin in MINED_ORIGINS else 0)
            )
            card = _check_portable(card) if tier == Tier.USER else _check_citations(card, checkout)
            passed.append(card._replace(id=card.id or id_of(card)))
        except GitmemError as error:
            refused[position] = error
    if tier == Tier.USER:
        return passed, refused
    named = zip(passed, present_names_of(passed, checkout), strict=True)
    return [card._replace(names=card.names or names) for card, names in named], refused


def pattern_faults(cards: Sequence[Card]) -> dict[int, str]:
    """By position, why a card's check or trigger cannot run."""
    if not any(card.has_pattern for card in cards):
        return {}
    from gitmem.code.patterns import find_faults

    named = [
        (position, name, check)
        for position, card in enumerate(cards)
        for name, check in (("check", card.check), ("trigger", Check(card.trigger)))
        if check
    ]
    causes = find_faults(check for _, _, check in named)
    return {at: f"{name}: {causes[check]}" for at, name, check in named if check in causes}


def validate(card: Card) -> Card:
    """The card as it will read back from its file, or the reason that it may not be stored."""
    fields = to_fields(conceal(card))
    card = from_fields(fields, card.id)
    if not one_line(card.text):
        raise GitmemError("text: missing or empty", "A card needs its lesson.")
    anchors = [anchor for group in card.anchors for anchor in group]
    if sum(len(str(part)) for anchor in anchors for part in anchor) > MAX_ANCHOR_CHARACTERS:
        raise GitmemError(
            f"the anchors hold more than {MAX_ANCHOR_CHARACTERS:,} characters",
            "Anchor just the lines that the lesson rests on, as in PATH:10-14.",
        )
    if kind := find_secret(fields):
        place = next((name for name, value in fields.items() if find_secret({name: value})), "card")
        raise GitmemError(f"{place}: holds what looks like {kind}", "A card may not hold a secret.")
    if card.origin in MINED_ORIGINS and not (card.paths or anchors):
        raise GitmemError("paths: missing", "A mined card may not apply everywhere.")
    if card.requires:
        card = card._replace(requires=tuple(dict.fromkeys(str(parse(r)) for r in card.requires)))
    return card


def is_absent_path(path: str, checkout: Checkout) -> bool:
    """Whether one of a card's `paths` is no pattern, and names nothing in the checkout."""
    name = path.strip("/")
    if set(path) & set("*?[{,!") or checkout.has(name):
        return False
    # An ignored folder such as `dist/` is a fair scope, though it can hold no evidence.
    if os.path.lexists(os.path.join(checkout.repo.root, name)):
        return False
    return "/" in path.rstrip("/") or not any(f"/{name}/" in f"/{f}/" for f in checkout.files)


def _check_portable(card: Card) -> Card:
    if card.anchors or card.commits:
        raise GitmemError(
            "a `user` card goes with you to every project, so it cannot cite this one's code",
            "Leave out the anchors, or use the tier `personal`.",
        )
    return card


def _check_citations(card: Card, checkout: Checkout) -> Card:
    """The card with full commit ids, if its commits and paths exist."""
    repo, commits = checkout.repo, []
    for cited in card.commits:
        found = repo.objects.describe(f"{cited}^{{commit}}")
        if found is None:
            raise GitmemError(f"commits: {cited} names no commit in this repository")
        commits.append(found[0])
    if card.origin in MINED_ORIGINS:
        # A miner takes its paths from a diff, and may name the place where a file used to be.
        return card._replace(commits=tuple(commits))

    def exists(path: str) -> bool:
        return checkout.has(path) or any(repo.objects.describe(f"{c}:{path}") for c in commits)

    for path in card.anchored_paths:
        if not exists(path):
            raise GitmemError(f"anchors: {clip(path, 200)} is not in this checkout")
    for path in card.paths:
        if is_absent_path(path, checkout) and not exists(path.strip("/")):
            raise GitmemError(
                f"paths: {clip(path, 200)} is not in this checkout",
                "Check the spelling, or use a pattern for files yet to come.",
            )
    return card._replace(commits=tuple(dict.fromkeys(commits)))


MAX_ANCHOR_SETS = 4
MAX_COMMITS = 20
_REWORDED = 0.6  # A retired lesson stays retired through this much rewording by a squash.

Item = TypeVar("Item")


class Known(NamedTuple):
    card: Card
    open: bool  # An unedited draft, which new evidence may still be added to.
    trusted: bool = True


class KnownCards:
    def __init__(self, known: Iterable[Known]) -> None:
        self.known: dict[str, Known] = {}
        self._texts = Lookalikes()
        self._declined: list[Known] = []  # Those of which only a fingerprint is left.
        for card in known:
            self.add(card)

    def add(self, known: Known) -> None:
        if is_placeholder(known.card):
            self._declined.append(known)
        elif known.card.id not in self.known and known.card.kind not in ("coupling", "reference"):
            self._texts.add(known.card.id, known.card.text)
        self.known[known.card.id] = known

    def duplicate_of(self, card: Card) -> Known | None:
        """The known card that states this lesson already."""
        if card.id in self.known or card.kind in ("coupling", "reference"):
            return self.known.get(card.id)
        similar = (self.known[key] for key in self._texts.similar(card.text, _REWORDED))
        found = [known for known in similar if _is_duplicate(card, known)]
        found += [known for known in self._declined if _was_declined(card, known.card)]
        return min(found, key=lambda known: not known.card.retired, default=None)


class MergePlan(NamedTuple):
    ids: list[str]  # For each card, in order, the one that will hold its lesson.
    arrivals: dict[str, list[Card]]  # By the id of the new or open card that they make up.
    strangers: set[str]  # The ids of untrusted drafts that an arrival takes over.
    found_again: dict[str, list[str]]  # The new commits of each forgotten lesson.


def plan_merge(cards: Iterable[Card], known: KnownCards) -> MergePlan:
    """Where each derived card goes. Nothing retired or reviewed is to be touched."""
    plan = MergePlan([], {}, set(), {})
    for card in cards:
        duplicate = known.duplicate_of(card)
        if duplicate and _brings_a_pattern(card, duplicate):
            card = card._replace(id=variant_id(card))
            duplicate = known.known.get(card.id)
        card_id = duplicate.card.id if duplicate else card.id
        plan.ids.append(card_id)
        if duplicate is None or duplicate.open:
            plan.arrivals.setdefault(card_id, []).append(card)
            if duplicate and duplicate.trusted:
                card = with_evidence_of(duplicate.card, card)
            elif duplicate:
                plan.strangers.add(card_id)
            known.add(Known(card, open=True))
        elif _is_forgotten(duplicate.card) and card.origin in MINED_ORIGINS:
            plan.found_again.setdefault(card_id, []).extend(card.commits)
    return plan


def _brings_a_pattern(card: Card, duplicate: Known) -> bool:
    """A reviewed card cannot take it in, so it would be lost."""
    is_reviewed = not (duplicate.open or duplicate.card.retired)
    return is_reviewed and card.has_pattern and not duplicate.card.has_pattern


def _is_forgotten(card: Card) -> bool:
    return bool(card.retired and card.base) and card.origin in MINED_ORIGINS


def told_apart(
    cards: Iterable[Card], versions_of: Callable[[str], Iterator[Card]]
) -> Iterator[Card]:
    """The cards, with an id of its own for each that has another's id and not its meaning.

    `versions_of` gives the stored card with an id, if any, and then its earlier versions.
    """
    seen: dict[str, Card] = {}
    for card in cards:
        versions = iter([seen[card.id]]) if card.id in seen else versions_of(card.id)
        if (first := next(versions, None)) and not any(
            _is_restatement(card, version) for version in chain([first], versions)
        ):
            card = card._replace(id=variant_id(card))
        seen.setdefault(card.id, card)
        yield card


def _is_restatement(card: Card, stored: Card) -> bool:
    if card.kind == "coupling" or is_placeholder(stored):
        return True
    if card.origin in MINED_ORIGINS and not set(card.commits).isdisjoint(stored.commits):
        return True
    if stored.retired:  # Its text is enough to bring it back.
        blanks = (name for name in CONDITIONS if not getattr(card, name))
        card = card._replace(**{name: getattr(stored, name) for name in blanks})
    # The same id means that the two began with one text, apart from its case.
    is_reworded = stored.text.casefold() != card.text.casefold()
    return not clashes(card._replace(text=stored.text) if is_reworded else card, stored)


def _is_duplicate(card: Card, known: Known) -> bool:
    other = known.card
    shares_commit = not set(card.commits).isdisjoint(other.commits)
    if other.id in card.supersedes or not (shares_commit or _overlap(_reach(card), _reach(other))):
        return False
    if other.retired:
        is_new_case = any(getattr(card, name) for name in differing(card, other) & {*CONDITIONS})
        return not (is_new_case or states_otherwise(card.text, other.text))
    # Merging into a stranger's card would lend this card's trust to the stranger's words.
    if not known.trusted or clashes(card, other):
        return False
    # A squash can give a mined lesson more files than it had.
    if card.origin not in MINED_ORIGINS and not _covers(_reach(other), _reach(card)):
        return False
    return known.open or not any(getattr(card, name) for name in differing(card, other))


def _was_declined(card: Card, declined: Card) -> bool:
    same_place = _overlap(_reach(card), declined.paths)
    return same_place and restates(card.text, declined.text, _REWORDED)


def _reach(card: Card) -> tuple[str, ...]:
    return card.paths or default_paths(card)


def _overlap(paths: Sequence[str], others: Sequence[str]) -> bool:
    pairs = ((paths, others), (others, paths))
    return not (paths and others) or any(_covers(wide, [p]) for wide, some in pairs for p in some)


def _covers(paths: Iterable[str], others: Sequence[str]) -> bool:
    folders = {path.strip("/") for path in paths}
    return not folders or (bool(others) and all(folders.intersection(lineage(p)) for p in others))


def with_evidence_of(card: Card, duplicate: Card) -> Card:
    """`card` in its own words, with the evidence and paths of its duplicate added."""
    mine, other = _reach(card), _reach(duplicate)
    wider = card.kind != "coupling" and mine and other and not set(other) <= set(mine)
    return card._replace(
        why=card.why or duplicate.why,
        example=card.example or duplicate.example,
        check=card.check or duplicate.check,
        trigger=card.trigger or duplicate.trigger,
        dismissed=tuple(dict.fromkeys(card.dismissed + duplicate.dismissed)),
        paths=tuple(dict.fromkeys(mine + other)) if wider else card.paths,
        commits=_first_and_latest(card.commits + duplicate.commits, MAX_COMMITS),
        anchors=_first_and_latest(card.anchors + duplicate.anchors, MAX_ANCHOR_SETS),
        importance=max(card.importance, duplicate.importance),
    )


def _first_and_latest(items: tuple[Item, ...], most: int) -> tuple[Item, ...]:
    unique = tuple(dict.fromkeys(items))
    return unique if len(unique) <= most else (unique[0], *unique[1 - most :])
