"""Move cards from one tier to another, or into AGENTS.md or CLAUDE.md."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from gitmem.admit import admit
from gitmem.cards.card import MINED_ORIGINS, MODEL_ORIGINS, Card, Review, Tier, short_id
from gitmem.cards.fields import to_fields
from gitmem.cards.merge import is_reworded
from gitmem.errors import GitmemError
from gitmem.files import as_utf8, follow_links, inside, read_inside, write_atomically
from gitmem.git.checkout import files_containing
from gitmem.git.log import existing
from gitmem.index.entry import Entry
from gitmem.ops.accept import refuse_private
from gitmem.ops.rules import update_rules
from gitmem.project import Project
from gitmem.render.markdown import code_span, defuse_imports, inert
from gitmem.render.rules import MAX_BYTES, MOVED_PREFIX, moved_mark
from gitmem.store.changes import write
from gitmem.store.intake import take_in
from gitmem.store.journal import operation_message
from gitmem.store.privacy import kept_on, make_private, published_ids
from gitmem.store.store import Stored
from gitmem.text import count

_NEXT_TIER = {Tier.SESSION: Tier.PERSONAL, Tier.PERSONAL: Tier.PROJECT}
# The `base` of a card that was edited in private: it counts as edited, and tells nothing.
_PRIVATE_BASE = to_fields(Card("(a private card)"))
_HEADING = "## Lessons"


class Moved(NamedTuple):
    id: str  # In the new tier.
    tier: Tier
    branches: list[str]  # Those that still have a card that is now private; see `kept_on`.
    files: list[str]  # The committed rules and exports that still have it.


def promote(project: Project, ids: Iterable[str], to: Tier | None = None) -> list[Moved]:
    """Move cards to a tier, or each to the next wider one."""
    take_in(project.store)
    project.update_index()
    published = published_ids(project.store)
    groups: dict[tuple[Tier, Tier], list[Entry]] = {}
    for entry in project.find(ids):
        name = short_id(entry.id)
        if entry.tier == to or not (to or entry.tier in _NEXT_TIER):
            raise GitmemError(f"card {name} is in the {entry.tier} tier", "Name another with --to.")
        if entry.review == Review.RETIRED or entry.card.conflicts:
            step = f"show {name}" if entry.card.conflicts else f"edit {name} --restore"
            raise GitmemError(
                f"card {name} cannot be moved: {entry.reason}", f"First run `git mem {step}`."
            )
        if entry.tier == Tier.PROJECT and to != Tier.USER and entry.id in published:
            raise GitmemError(
                f"card {name} is accepted, and was already published on {project.policy.remote}",
                f"`git mem forget {name}` retires it, but its words stay in the remote's history.",
            )
        groups.setdefault((entry.tier, to or _NEXT_TIER[entry.tier]), []).append(entry)
    try:
        return [moved for tiers, some in groups.items() for moved in _move(project, some, *tiers)]
    finally:
        update_rules(project)


def _move(project: Project, entries: Sequence[Entry], source: Tier, tier: Tier) -> list[Moved]:
    """The cards are stored in the new tier before they leave the old one."""
    store = project.store
    what = count(len(entries), "card") if entries[1:] else short_id(entries[0].id)
    message = operation_message(f"Move {what} to the {tier} tier")
    cards, refused = admit(_fitted(project, entries, tier), project.checkout, tier)
    if refused:
        raise next(iter(refused.values()))
    leaving: list[Card] = []
    if source == Tier.PROJECT:
        # An accepted card is only copied to the `user` tier, since the team may rely on it.
        staying = store.read().accepted.versions
        leaving = [e.card for e in entries if tier != Tier.USER or e.id not in staying]
        if any(card.id in staying for card in leaving):
            store.accepted.refuse_if_checked_out()
    branches = kept_on(store, [card.id for card in leaving])
    write(store, tier, {card.id: partial(_arriving, card, tier) for card in cards}, message)
    if leaving:
        make_private(store, leaving, message)
    elif source in _NEXT_TIER:  # A `user` card stays too: other projects rely on it.
        store.ref_for(source).remove([entry.id for entry in entries], message)
    head = project.status.head
    files = {
        c.id: files_containing(project.repo, head, [f"[{short_id(c.id)}"]) for c in leaving if head
    }
    pairs = zip(cards, entries, strict=True)
    return [
        Moved(c.id, tier, sorted(branches.get(e.id, ())), files.get(e.id, [])) for c, e in pairs
    ]


def _arriving(card: Card, tier: Tier, _: Stored | None) -> Card:
    """Without a base, mining or a teammate's copy of the first wording would replace an edit."""
    may_be_edited = card.origin in MINED_ORIGINS or is_reworded(card)
    return card._replace(base=_PRIVATE_BASE) if tier == Tier.PROJECT and may_be_edited else card


def _fitted(project: Project, entries: Sequence[Entry], tier: Tier) -> list[Card]:
    """The cards without what does not belong in the tier."""
    present = set(existing(project.repo, [commit for e in entries for commit in e.card.commits]))
    cards = []
    for entry in entries:
        card = entry.card._replace(paths=entry.card.paths and entry.paths)
        if entry.tier != Tier.PROJECT:
            # What was said in a conversation, or in an earlier wording, is not for others to read.
            words = " ".join((card.text, card.why, card.when, card.example))
            names = tuple(name for name in card.names if name in words)
            card = card._replace(quote="", source="", names=names)
        card = card._replace(commits=tuple(commit for commit in card.commits if commit in present))
        if (
            tier == Tier.PROJECT
            and card.origin in MODEL_ORIGINS
            and card.check
            and not card.commits
        ):
            card = card._replace(origin="person")  # A correction has no fix to be proved against.
        cards.append(_portable(card) if tier == Tier.USER else card)
    return cards


def _portable(card: Card) -> Card:
    patterns = tuple(
        path for path in card.paths if "*" in path and "/" not in path.removeprefix("**/")
    )
    return card._replace(
        paths=patterns,
        dismissed=(),
        anchors=(),
        commits=(),
        names=(),
        supersedes=(),
        origin="person",
        id="",
    )


def move_to_file(project: Project, ids: Iterable[str], name: str) -> list[Entry]:
    """Returns the cards that the file lacked. They stay in the memory, where their checks run."""
    refuse_private(entries := project.find(ids))
    if entry := next((entry for entry in entries if not entry.live), None):
        cause = f"card {short_id(entry.id)} is withheld: {entry.reason}"
        raise GitmemError(cause, "See `git mem verify`.")
    root = project.repo.root
    real = follow_links(root, name)  # AGENTS.md is often a link to CLAUDE.md.
    as_utf8(data := read_inside(root, real, MAX_BYTES) or b"", name)
    text = data.decode()
    if new := [entry for entry in entries if moved_mark(entry.id) not in text]:
        path = Path(inside(root, real))
        mode = path.stat().st_mode & 0o777 if path.exists() else 0o666
        write_atomically(str(path), _with_items(text, map(_item, new)).encode(), mode)
    update_rules(project)
    return new


def _item(entry: Entry) -> str:
    card, paths = entry.card, [path.lstrip("/") for path in entry.paths]
    covered = ", ".join(code_span(path) for path in paths if not path.startswith("!"))
    excluded = ", ".join(code_span(path[1:]) for path in paths if path.startswith("!"))
    conditions = {"in": covered, "except in": excluded, "when": inert(card.when)}
    conditions["with"] = " and ".join(map(code_span, card.requires))
    where = ", ".join(f"{word} {value}" for word, value in conditions.items() if value)
    parts = [where and f"{where[0].upper()}{where[1:]}:", inert(card.text)]
    parts += [card.why and f"Why: {inert(card.why)}", card.example and code_span(card.example)]
    return f"{defuse_imports('- ' + ' '.join(filter(None, parts)))} {moved_mark(entry.id)}"


def _with_items(text: str, items: Iterable[str]) -> str:
    """After the last card that was moved here, or else under a new heading at the end."""
    newline = "\r\n" if "\r\n" in text else "\n"
    lines = text.removesuffix(newline).split(newline) if text else []
    marked = [number for number, line in enumerate(lines, 1) if MOVED_PREFIX in line]
    if marked:
        lines[marked[-1] : marked[-1]] = items
    else:
        lines += [""] if lines and lines[-1].strip() else []
        lines += [_HEADING, "", *items]
    return newline.join([*lines, ""])
