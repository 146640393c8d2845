"""Lay out a card in doubt for the model, with its evidence then and now."""

import re
from collections import Counter

from gitmem.cards.card import Review, Tier, Trust, short_id
from gitmem.cards.secrets import find_secret
from gitmem.code.paths import is_doc
from gitmem.distill.job import as_data, numbered
from gitmem.distill.today import Withheld
from gitmem.index.entry import Entry
from gitmem.index.job_log import Job, JobInput, digest
from gitmem.ops.lookup import unpulled
from gitmem.project import Project
from gitmem.verify.evidence import evidence_of
from gitmem.verify.finding import Place
from gitmem.verify.names import cited_names, probe

_AROUND = 14  # Lines on each side of the evidence,
_AROUND_A_NAME = 7  # and of a name that is found elsewhere.
_LONGEST_PLACE = 60
_OTHER_PLACES = 3
_RARE = 12  # A word in more files than this points nowhere.


def doubted(project: Project) -> list[Entry]:
    """The trusted cards that are withheld because their code changed, most important first."""
    withheld = Withheld(project)
    entries = (
        e for e in project.index.doubted() if (e.tier, e.trust) == (Tier.PROJECT, Trust.TRUSTED)
    )
    found = [
        entry
        for entry in entries
        if (entry.is_renderable or entry.waits_for_pattern)
        and entry.finding.landed
        and entry.reason == " ".join(entry.finding.reason.split())
        if any(anchor.code for group in entry.card.anchors for anchor in group) or entry.card.names
        if not any(path in withheld for path in entry.card.anchored_paths)
    ]
    early = unpulled(project, found)  # A model would retire what it cannot find yet.
    found = [entry for entry in found if entry.id not in early]
    return sorted(found, key=lambda e: (e.review != Review.ACCEPTED, -e.card.importance))


def recheck_job(project: Project, entry: Entry) -> Job:
    """The card, the code that it was anchored to, and that code or its likely home today."""
    card, withheld = entry.card, Withheld(project)
    said = {"text": card.text, "when": card.when, "why": card.why, "withheld because": entry.reason}
    parts = [as_data("\n".join(f"{label}: {text}" for label, text in said.items() if text))]
    for anchor, then, _, _ in evidence_of(card, entry.finding, project.checkout):
        place = f"{anchor.path}, in {anchor.inside}" if anchor.inside else anchor.path
        parts.append("<then>" + as_data("\n".join([place, *then])) + "\n</then>")
    files: dict[str, list[int]] = {}
    near = [
        Place(path, a - _AROUND, min(b, a + _LONGEST_PLACE) + _AROUND)
        for path, a, b in entry.finding.places
    ]
    now = []
    for path, first, last in [*near, *_elsewhere(project, entry, near)]:
        text = "" if path in withheld else project.checkout.read(path) or ""
        rows = [(n, line) for n, line in enumerate(text.split("\n"), 1) if first <= n <= last]
        if text and not find_secret("\n".join(line for _, line in rows)):
            files.setdefault(path, []).extend(number for number, _ in rows)
            parts.append(f"<now>{as_data(path)}\n{as_data(numbered(rows))}\n</now>")
            now += [line.strip() for _, line in rows]
    named = {probe(name) for name in cited_names(card)} | {
        a.inside.rpartition(".")[2] for a in card.latest_anchors
    }
    holders = project.checkout.search(named - {""})
    if absent := sorted(name for name, paths in holders.items() if all(map(is_doc, paths))):
        parts.append(as_data(f"Nowhere in the code now: {', '.join(absent)}"))
    source = JobInput(card.id, "\n".join(parts), files)
    prompt = f'<card source="{as_data(short_id(card.id))}">\n{source.text}\n</card>'
    return Job("recheck", prompt, [digest(card.id, card.text, *now)], [source], [card.id])


def _elsewhere(project: Project, entry: Entry, shown: list[Place]) -> list[Place]:
    """The places where most of the card's rarer words, and its old code's, now meet."""
    card, checkout = entry.card, project.checkout
    old = " ".join(anchor.code for anchor in card.latest_anchors)
    named = {probe(name) for name in cited_names(card)} - {""}
    words = named | set(re.findall(r"[A-Za-z_]\w{5,}", old)[:20])
    homes = {*card.anchored_paths, *(place.path for place in shown)}
    scores = Counter[tuple[str, int]]()
    for word, paths in checkout.search(words).items():
        code = [path for path in paths if not is_doc(path)]
        for path in code if len(code) <= _RARE else homes.intersection(code):
            lines = (checkout.read(path) or "").split("\n")
            rows = [
                n
                for n, line in enumerate(lines, 1)
                if word in line and re.search(rf"\b{re.escape(word)}\b", line)
            ]
            weight = (2 if word in named else 1) * (2 if path in homes else 1)
            spots = {(path, (row + step) // _AROUND_A_NAME) for row in rows for step in (-3, 3)}
            scores.update(dict.fromkeys(spots, weight))
    found: list[Place] = []
    for (path, spot), _ in sorted(scores.items(), key=lambda pair: (-pair[1], pair[0])):
        middle = spot * _AROUND_A_NAME + _AROUND_A_NAME // 2
        if not any(p.path == path and p.first <= middle <= p.last for p in shown + found):
            found.append(Place(path, middle - _AROUND_A_NAME - 3, middle + _AROUND_A_NAME + 3))
        if len(found) == _OTHER_PLACES:
            break
    return found
