"""Pull and push the accepted cards, and move them between the branch and the notes ref."""

from contextlib import suppress
from typing import NamedTuple

from gitmem.cards.card import Tier
from gitmem.errors import GitError, GitmemError
from gitmem.git import config
from gitmem.git.log import latest_trailer
from gitmem.git.refs import remotes
from gitmem.git.trees import blobs_in, commit_tree
from gitmem.ops.edit import withdraw_forgotten
from gitmem.ops.rules import update_rules
from gitmem.ops.shareable import PushedCode
from gitmem.ops.studied import studied_record
from gitmem.project import Project
from gitmem.store import intake
from gitmem.store.card_ref import card_id_of
from gitmem.store.changes import write
from gitmem.store.intake import Tips, tips_of
from gitmem.store.layout import is_note, note_changes
from gitmem.store.location import MOVED_TO, NOTES_REF, Location, notes_refspec
from gitmem.store.privacy import folded, history_is_fit, make_private, refuse_secrets
from gitmem.store.store import Store, Stored
from gitmem.team.remote import branch_refspecs, fetch, send, team_remote_of

REWRITTEN = "the remote's memory was rewritten, perhaps to purge a secret"
AFTER_A_REWRITE = (
    "No card of yours is lost. `git mem pull --follow-rewrite` takes the remote's side, and keeps "
    "the cards that it dropped as personal ones; `git mem push --republish` publishes them again."
)
STORES = ("branch", "notes")
_ATTEMPTS = 8


class Exchange(NamedTuple):
    moved: bool = False
    cards: int = 0  # Files that differ on the receiving side afterwards.
    rewritten: bool = False


def fetch_memory(project: Project) -> None:
    repo, remote = project.repo, team_remote_of(project)
    fetch(repo, remote, project.policy.branch)
    if "gitmem.remote" not in repo.config and not tips_of(project.store).taken:
        # Which of the two the memory comes from cannot be told until both have been asked.
        for other in {"origin", "upstream"}.intersection(remotes(repo)) - {remote}:
            with suppress(GitError):
                fetch(repo, other, project.policy.branch)
    project.update_index()
    intake.repair(project.store)
    follow_the_team(project)


def pull(project: Project, *, follow_rewrite: bool = False) -> Exchange:
    before = project.store.accepted.tip()
    fetch_memory(project)
    store = project.store
    if intake.is_rewritten(store, tips := tips_of(store)):
        if not follow_rewrite:
            update_rules(project)
            return Exchange(rewritten=True)
        _follow_rewrite(store, tips)
    intake.merge_fetched(store)
    intake.take_in(store)
    after = store.accepted.tip()
    update_rules(project)
    return Exchange(before != after, _cards_changed(store, before, after))


def push(project: Project, *, republish: bool = False) -> Exchange:
    try:
        return _push(project, republish)
    finally:
        update_rules(project)  # Even a refused push has fetched and merged.


def _push(project: Project, republish: bool) -> Exchange:
    refusal, tried_on = "", None
    for _ in range(_ATTEMPTS):
        fetch_memory(project)
        store, remote = project.store, team_remote_of(project)
        tips = tips_of(store)
        if refusal and tips.fetched == tried_on:
            break  # Nobody else got in first, so trying again would not help.
        if intake.is_rewritten(store, tips):
            if not republish:
                raise GitmemError(f"{REWRITTEN}, so nothing was pushed", AFTER_A_REWRITE)
            _replay_on_fetched(store, tips)
        withdraw_forgotten(project)
        local, tried_on, _ = tips = intake.merge_fetched(store)
        if local is None or local == tried_on:
            return Exchange()
        if studied := studied_record(project):
            before, local = local, store.accepted.commit([local], studied, "Note the studied fixes")
            store.accepted.must_move(before, local)
        local = _fit_to_publish(project, local, tried_on)
        if not (refusal := send(project.repo, remote, local, store.location.ref)):
            intake.merge_fetched(
                store
            )  # What was sent may lack workflows that the token may not push.
            intake.take_in(store)
            return Exchange(True, _cards_changed(store, tried_on, local))
    hint = "If the memory is protected, offer the cards for review with `git mem propose`."
    raise GitmemError(f"{remote} refused the push: {refusal}", hint)


def _fit_to_publish(project: Project, local: str, published: str | None) -> str:
    """The tip to push, with only pushed code readable. If earlier commits are unfit, one commit."""
    repo, store, pushed = project.repo, project.store, PushedCode(project)
    ours, theirs = store.accepted.at(local), store.accepted.at(published)
    ids = [key for key in ours.files if ours.blob(key) != theirs.blob(key)]
    ours.preload(ids)
    changes: dict[str, bytes | None] = {}
    for card in filter(None, map(ours.readable, ids)):
        if (shared := pushed.card(card)) != card:
            changes |= ours.change(shared)
    tip = store.accepted.commit([local], changes, "Show only pushed code") if changes else local
    refuse_secrets(repo, tip, published)
    if not history_is_fit(repo, tip, published, pushed.is_safe):
        tip = folded(store, tip, {}, publishable=True)
    if tip != local:
        store.accepted.must_move(local, tip)
    return tip


def _replay_on_fetched(store: Store, tips: Tips) -> None:
    """Put our cards on top of the new history, so that the dropped commits stay dropped."""
    local, fetched, repo = tips.local or "", tips.fetched, store.repo
    if fetched:
        changes = intake.our_changes(store, local, fetched)
        new = store.accepted.commit([fetched], changes, "Republish cards") if changes else fetched
    else:
        new = commit_tree(repo, f"{local}^{{tree}}", [], "Republish cards", publishable=True)
    # Until this passes, the clone must still know of the rewrite.
    refuse_secrets(repo, new, fetched)
    store.accepted.must_move(local, new)
    intake.mark_taken(store, tips, fetched)


def _follow_rewrite(store: Store, tips: Tips) -> None:
    ours, theirs, taken = map(store.accepted.at, tips)
    own = [key for key in ours.files if ours.blob(key) not in (taken.blob(key), theirs.blob(key))]
    dropped = [key for key in ours.files if key in taken.files and key not in theirs.files]
    found = store.read().load(dropped).items()
    kept = {key: got.card._replace(base={}) for key, got in found if isinstance(got, Stored)}
    edits = {key: lambda _, card=card: card for key, card in kept.items()}
    write(store, Tier.PERSONAL, edits, "Keep the cards that a rewrite dropped")
    intake.keep_as_drafts(store, [key for key in own if key not in dropped], theirs)
    store.accepted.must_move(tips.local, tips.fetched)
    intake.mark_taken(store, tips, tips.fetched)
    if kept:  # A draft may have what was purged, too.
        make_private(store, kept.values(), "Erase the cards that a rewrite dropped")


def _cards_changed(store: Store, old: str | None, new: str | None) -> int:
    differing = blobs_in(store.repo, old).items() ^ blobs_in(store.repo, new).items()
    return len({card_id_of(path) for path, _ in differing} - {None})


def store_of(project: Project) -> str:
    return "notes" if project.policy.ref == NOTES_REF else "branch"


def migrate(project: Project, kind: str, *, announce: bool = True) -> None:
    """The new ref takes over the whole history of the old one, which is then deleted here."""
    target, source = _stores(project, kind)
    if any(intake.is_rewritten(store, tips_of(store)) for store in (source, target)):
        raise GitmemError("the remote's memory was rewritten", "Run `git mem pull` first.")
    source.accepted.refuse_if_checked_out()
    intake.repair(source)
    old, new = tips_of(source), tips_of(target)
    tip = new.local
    for other in (new.fetched, old.fetched, old.local):
        tip = intake.merged(target, other, tip, "Merge the memory's two stores")
    if tip and announce and (old.local or old.fetched):
        message = f"Move the memory to the {kind} store\n\n{MOVED_TO}: {kind}\n"
        tip = target.accepted.commit([tip], _note_changes_for(target, tip), message)
    if tip != new.local:
        target.accepted.must_move(new.local, tip)
    project.repo.set_config("gitmem.store", "notes" if kind == "notes" else None)
    if old.local:
        source.accepted.move(old.local, None)
    update_rules(project)
    add_refspecs(project)


def follow_the_team(project: Project) -> None:
    """After a fetch: use the store that the latest move named, or else the one the remote has."""
    current = store_of(project)
    stores = _stores(project, current)
    for store, successor in (stores, stores[::-1]):
        # A ref that was deleted from the remote is no rewrite if the other store has its history.
        tips, heir = tips_of(store), tips_of(successor).fetched
        if tips.taken and heir and not tips.fetched and project.repo.is_ancestor(tips.taken, heir):
            intake.mark_taken(store, tips, None)
    own, other = map(tips_of, stores)
    if not (other.fetched or other.local) or intake.is_rewritten(stores[0], own):
        return
    latest = latest_trailer(project.repo, MOVED_TO, filter(None, (*own[:2], *other[:2])))
    if latest in STORES:
        wanted = latest
    elif other.fetched and not own.fetched:
        wanted = "notes" if current == "branch" else "branch"
    else:
        return
    is_merged = all(project.repo.is_ancestor(tip, own.local or "") for tip in other[:2] if tip)
    if wanted != current or not is_merged:
        migrate(project, wanted, announce=False)


def missing_refspecs(project: Project) -> list[str]:
    """What an ordinary `git fetch` lacks in order to bring the memory."""
    if (remote := project.policy.remote) is None:
        return []
    listed = config.values(project.repo, f"remote.{remote}.fetch")
    present = {refspec.lstrip("+") for refspec in listed}
    if store_of(project) == "notes":
        wanted = [notes_refspec(remote)]
    elif f"refs/heads/*:refs/remotes/{remote}/*" in present:
        wanted = []
    else:
        wanted = branch_refspecs(remote, project.policy.branch)
    return [refspec for refspec in wanted if refspec.lstrip("+") not in present]


def add_refspecs(project: Project) -> None:
    for refspec in missing_refspecs(project):
        config.add_value(project.repo, f"remote.{project.policy.remote}.fetch", refspec)


def _stores(project: Project, first: str) -> list[Store]:
    refs = [f"refs/heads/{project.policy.branch}", NOTES_REF]
    stores = [Store(project.repo, Location(ref, project.policy.remote)) for ref in refs]
    return stores if first == "branch" else stores[::-1]


def _note_changes_for(store: Store, tip: str) -> dict[str, bytes | None]:
    """Notes for the notes store; for a branch, the removal of those that gitmem wrote."""
    snapshot = store.accepted.at(tip)
    snapshot.preload(snapshot.files)
    cards = [card for key in snapshot.files if (card := snapshot.readable(key))]
    if store.location.ref != NOTES_REF:
        has_notes = any(map(is_note, blobs_in(store.repo, tip)))
        cards = [card._replace(retired="moved") for card in cards if has_notes]
    return dict(note_changes(store.repo, tip, cards, {}))
