"""Decide which cards are live: by the code, by history, by trust and by what replaced them."""

from collections.abc import Collection, Mapping, Sequence

from gitmem.cards.card import MINED_ORIGINS, MINER, Card, Tier, Trust, Verdict, short_id
from gitmem.cards.scope import Scope, default_paths, scope_of
from gitmem.git.checkout import Checkout
from gitmem.index.entry import Entry
from gitmem.index.provenance import Provenance
from gitmem.text import one_line
from gitmem.verify.finding import UNCHECKED

_DISTRUST = {
    Trust.UNREVIEWED: "mined from someone else's commit and not yet reviewed",
    Trust.FOREIGN: "mined from someone else's commit that is not on the default branch",
}


def examine(entries: Sequence[Entry], checkout: Checkout) -> list[Entry]:
    """The entries with a new finding and scope for this code. `verdict` is left to `decide`."""
    if not entries:
        return []
    from gitmem.verify.files import FUTURE, CoveredFiles
    from gitmem.verify.judge import check

    checkable = [entry for entry in entries if not entry.card.retired]
    findings = check([_as_checked(entry) for entry in checkable], checkout)
    found = {entry.id: finding for entry, finding in zip(checkable, findings, strict=True)}
    scopes: dict[tuple[bool, tuple[str, ...]], Scope] = {}
    examined, covered = [], CoveredFiles(checkout)
    for entry in entries:
        finding, portable = found.get(entry.id, UNCHECKED), entry.tier == Tier.USER
        if portable or entry.card.retired:
            finding = finding._replace(paths=entry.card.paths or default_paths(entry.card))
        if (key := (portable, finding.paths)) not in scopes:
            scopes[key] = scope_of(finding.paths, (lambda _: False) if portable else checkout.has)
        has_files = True
        if not portable and any(name.startswith(FUTURE) for name in entry.card.names):
            has_files = any(covered(path) for path in finding.paths if path[0] != "!")
            finding = finding._replace(listing=finding.listing or not has_files)
        examined.append(entry._replace(finding=finding, scope=scopes[key], has_files=has_files))
    return examined


def _as_checked(entry: Entry) -> Card:
    """A `user` card names no project's files, so only its `requires` are checked."""
    card = entry.card
    return Card(card.text, requires=card.requires) if entry.tier == Tier.USER else card


def decide(entry: Entry, provenance: Provenance) -> Entry:
    """The entry with its trust and verdict, before any newer card is taken into account."""
    card, trust = entry.card, provenance.trust(entry)
    verdict, reason = entry.finding.verdict, entry.finding.reason
    if card.retired:
        verdict, reason = Verdict.GONE, f"retired: {card.retired}"
    elif _is_outdated(entry):
        verdict, reason = Verdict.OUTDATED, "an earlier gitmem mined it, and this one would not"
    elif card.conflicts:
        verdict, reason = Verdict.CONFLICT, f"it has rival edits of {', '.join(card.conflicts)}"
    elif provenance.is_reworded(entry):
        verdict, reason = Verdict.SUPERSEDED, "its commit was reworded and no longer says this"
    elif objection := provenance.objection(entry):
        verdict, reason = Verdict.DOUBTFUL if verdict.is_true else verdict, objection
    elif verdict.is_true and trust != Trust.TRUSTED:
        reason = _DISTRUST[trust]
    live = verdict.is_true and trust == Trust.TRUSTED
    return entry._replace(trust=trust, verdict=verdict, reason=one_line(reason), live=live)


def _is_outdated(entry: Entry) -> bool:
    """A labelled lesson is its author's word, whichever version found it."""
    card = entry.card
    is_dropped = card.importance == 1 or (card.miner < MINER and not entry.is_labelled)
    return is_dropped and card.origin in MINED_ORIGINS and entry.is_unedited_draft


def supersede(entries: Mapping[str, Entry], replaces: Mapping[str, Collection[str]]) -> list[Entry]:
    """The entries that a newer card replaces, marked so. `entries` come from `decide`."""
    marked: dict[str, Entry] = {}
    older_than = {card_id: _all_older(card_id, replaces) for card_id in replaces}
    for card_id, olders in sorted(older_than.items()):
        newer = entries[card_id]
        if newer.trust != Trust.TRUSTED or not newer.finding.landed:
            continue
        for older in (entries[key] for key in olders - {card_id}):
            # When the newer card fails, only evidence of its own brings the older one back.
            if (
                older.card.retired
                or older.is_outdated
                or (not newer.live and older.verdict == Verdict.HOLDS)
            ):
                continue
            verdict, reason = Verdict.SUPERSEDED, f"replaced by {short_id(card_id)}"
            if card_id in older_than.get(older.id, ()):
                if newer.card.retired:
                    continue
                verdict, reason = (
                    Verdict.CONFLICT,
                    f"it and {short_id(card_id)} supersede each other",
                )
            marked[older.id] = older._replace(verdict=verdict, reason=reason, live=False)
    return list(marked.values())


def _all_older(card_id: str, replaces: Mapping[str, Collection[str]]) -> set[str]:
    found: set[str] = set()
    pending = [card_id]
    while pending:
        new = set(replaces.get(pending.pop(), ())) - found
        found |= new
        pending += new
    return found
