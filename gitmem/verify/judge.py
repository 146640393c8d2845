"""Give each card its verdict. Work that needs the whole checkout is done once for all cards."""

from __future__ import annotations

from collections.abc import Sequence

from gitmem.cards.anchor import Anchor
from gitmem.cards.card import Card
from gitmem.cards.scope import default_paths
from gitmem.git.checkout import Checkout
from gitmem.verify.files import Files
from gitmem.verify.finding import HOLDING, Finding, Place, Sighting
from gitmem.verify.reach import Witnesses, fixed_part, reach_of
from gitmem.verify.verbatim import find_verbatim

# An anchor of the card at some position in the list.
Key = tuple[int, Anchor]
_SEVERITY = ("holds", "doubtful", "gone")


def check(cards: Sequence[Card], checkout: Checkout) -> list[Finding]:
    checkout.expect(path.strip("/") for card in cards for path in card.anchored_paths + card.paths)
    files, witness = Files(checkout), Witnesses(checkout)
    sightings = _sight(cards, files)
    renames = _renames(cards, sightings, witness)
    for (index, anchor), seen in sightings.items():
        if not anchor.code.strip() and (new := renames.get(anchor.path)):
            sightings[index, anchor] = Sighting("holds", "", new, files=(*seen.files, new))
    findings = []
    for index, card in enumerate(cards):
        sets = [
            [(a, sightings[index, a]) for a in group if (index, a) in sightings]
            for group in card.anchors
        ]
        findings.append(_combine(card, [group for group in sets if group], renames, witness))
    if any(card.requires for card in cards):
        _check_conditions(cards, findings, checkout)
    if any(card.names for card in cards):
        _check_names(cards, findings, files)
    return findings


def _sight(cards: Sequence[Card], files: Files) -> dict[Key, Sighting]:
    sightings: dict[Key, Sighting] = {}
    changed: list[Key] = []
    for index, card in enumerate(cards):
        sets = [
            {(index, anchor): _at_a_glance(anchor, files) for anchor in group}
            for group in card.anchors
        ]
        intact = [
            s for s in sets if s and all(seen and seen.verdict == "holds" for seen in s.values())
        ]
        for group in intact[:1] or sets:
            sightings |= {key: seen for key, seen in group.items() if seen}
            changed += [key for key, seen in group.items() if not seen]
    if changed:
        from gitmem.verify.evidence import conclude, look_nearby
        from gitmem.verify.past import Past

        past = Past(files.checkout, {anchor.path for _, anchor in changed})
        leads = {key: look_nearby(cards[key[0]], key[1], files, past) for key in changed}
        holders = files.checkout.search({word for lead in leads.values() for word in lead.probes})
        sightings |= {key: conclude(lead, holders, files, past) for key, lead in leads.items()}
    return sightings


def _at_a_glance(anchor: Anchor, files: Files) -> Sighting | None:
    """None if the anchor needs a closer look."""
    path = anchor.path
    if not anchor.code.strip():
        if file := files.checkout.witness(path):
            return Sighting("holds", "", path, files=(file,))
        return Sighting("gone", f"{path} is gone", path, files=(path,))
    source = files.source(path, as_words=bool(anchor.compare))
    if source and (rows := find_verbatim(anchor, source)):
        return Sighting("holds", "", path, Place(path, rows[0] + 1, rows[1] + 1), files=(path,))
    return None


def _renames(
    cards: Sequence[Card], sightings: dict[Key, Sighting], witness: Witnesses
) -> dict[str, str]:
    """Ask git about the absent paths that no anchored code leads on from."""
    followed = {
        anchor.path for (_, anchor), seen in sightings.items() if anchor.code and seen.place
    }
    lost = {a.path for (_, a), seen in sightings.items() if not a.code.strip() and seen.reason}
    for card in cards:
        absent = {fixed_part(p) for p in card.paths if p[:1] != "!" and not witness(p)}
        lost |= absent - followed.intersection(card.anchored_paths)
    lost = {path for path in lost if path and not witness.checkout.has(path)}
    if not lost:
        return {}
    from gitmem.verify.past import Past

    return Past(witness.checkout).moved(lost)


def _combine(
    card: Card,
    sets: list[list[tuple[Anchor, Sighting]]],
    renames: dict[str, str],
    witness: Witnesses,
) -> Finding:
    """A set is as good as its worst anchor, and a card as good as its best set."""

    def severity(pair: tuple[Anchor, Sighting]) -> tuple[int, bool]:
        return _SEVERITY.index(pair[1].verdict), not pair[1].landed

    whole = [group for group in sets if any(len(group) == len(one) for one in card.anchors)]
    best = min(reversed(whole), key=lambda group: max(map(severity, group)), default=[])
    seen = [sighting for _, sighting in best]
    verdict, reason = max(best, key=severity)[1][:2] if best else ("unanchored", "")
    if verdict == "gone" and any(one.verdict != "gone" for one in seen):
        verdict = "doubtful"
    landed = all(one.landed for one in seen)
    consulted = seen if verdict in HOLDING else [one for group in sets for _, one in group]
    files = [file for one in consulted for file in one.files]
    listing = any(one.verdict == "gone" and not one.words for one in consulted)
    if card.paths:
        reach = reach_of(card, [(a.path, one.path) for a, one in best], renames, witness)
        paths, listing = reach.paths, listing or bool(reach.missing)
        files += reach.files
        reaches = any(not path.startswith("!") for path in paths)
        if reach.missing and (not reaches or card.kind == "coupling"):
            paths = card.paths
            if verdict in HOLDING:
                verdict, reason = "gone", f"{reach.missing[0]} is gone"
    else:
        paths = default_paths(card._replace(anchors=(tuple(Anchor(one.path) for one in seen),)))
    return Finding(
        verdict,
        reason,
        paths,
        tuple(one.place for one in seen if one.place),
        landed,
        tuple(dict.fromkeys(files)),
        tuple(dict.fromkeys(word for one in consulted for word in one.words)),
        listing,
    )


def _check_conditions(cards: Sequence[Card], findings: list[Finding], checkout: Checkout) -> None:
    from gitmem.verify.conditions import Conditions

    conditions = Conditions(checkout)
    for index, (card, found) in enumerate(zip(cards, findings, strict=True)):
        if card.requires and found.verdict in HOLDING:
            failure, files, listing = conditions.check(card, found.paths)
            findings[index] = found._replace(
                verdict="doubtful" if failure else "holds",
                reason=failure,
                files=found.files + files,
                listing=found.listing or listing,
            )


def _check_names(cards: Sequence[Card], findings: list[Finding], files: Files) -> None:
    from gitmem.verify.names import find_names, is_path, probe

    # A name that an edit took out of the text no longer counts.
    asked = [
        (
            [name for name in card.names if name in card.text and found.verdict in HOLDING],
            found.paths,
        )
        for card, found in zip(cards, findings, strict=True)
    ]
    for index, presences in enumerate(find_names(asked, files)):
        found = findings[index]
        lost = [name for name, file in presences if not file]
        findings[index] = found._replace(
            verdict="doubtful" if lost else found.verdict,
            reason=f"`{lost[0]}` is no longer in the code" if lost else found.reason,
            files=(*found.files, *(file for _, file in presences if file)),
            words=(*found.words, *(probe(name) for name in lost if not is_path(name))),
            listing=found.listing or any(map(is_path, lost)),
        )
