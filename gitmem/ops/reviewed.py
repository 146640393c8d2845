"""Drop the mined drafts that the team has reviewed under another id."""

from __future__ import annotations

from gitmem.index.provenance import rests_on_commits
from gitmem.project import Project
from gitmem.store.intake import tips_of
from gitmem.store.offers import fingerprint, offer_blobs, read_offers


def drop_reviewed_copies(project: Project) -> None:
    """A squash can give a lesson more files, and so another id, than its author's draft has."""
    repo, store = project.repo, project.store
    drafts = list(filter(rests_on_commits, project.index.select(pending=True)))
    blobs = offer_blobs(repo, tips_of(store).fetched).values() if drafts else ()
    if not (offers := read_offers(repo.objects.read_many(blobs).values())):
        return
    seen = {(path, frozenset(words.split())) for paths, words in offers.values() for path in paths}
    copies = [
        entry.id
        for entry in drafts
        if entry.id not in offers
        and not (entry.card.when or entry.card.requires or entry.card.has_pattern)
        if any((path, fingerprint(entry.card.text)) in seen for path in entry.paths)
    ]
    store.drafts.update(lambda now: dict.fromkeys(map(now.path, copies)), "Drop reviewed drafts")
