"""One checkout with its settings, store and index: the first argument of every operation."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from gitmem.database import HOOK_WAIT_SECONDS, WAIT_SECONDS
from gitmem.files import folder_signature, signature
from gitmem.git.checkout import Checkout, Revision, WorkTree
from gitmem.git.held_edits import held_edits
from gitmem.git.refs import read_targets, ref_signature
from gitmem.git.repo import Repo
from gitmem.git.status import Status, finish_status, start_status
from gitmem.index.entry import Entry
from gitmem.index.index import Index
from gitmem.index.state import Indexed, KnownPolicy
from gitmem.settings import TEMPLATES_FOLDER, Settings, parse_settings, settings_file
from gitmem.store.location import PRIVATE_REF, PROPOSALS, Location, has_expired, session_path
from gitmem.store.policy import Policy, follow_default_branch, read_policy

if TYPE_CHECKING:
    from gitmem.history.commits import History
    from gitmem.render.templates import RuleTemplates
    from gitmem.store.store import Store

_HOME_VARIABLES = ("HOME", "XDG_DATA_HOME", "LOCALAPPDATA")


def open_project(start: str = ".", *, network: bool = False, in_hook: bool = False) -> Project:
    """The project around a folder, with its index up to date. No card or rule is changed."""
    project = Project(Repo.discover(start), network=network, in_hook=in_hook)
    project.update_index()
    return project


class Project:
    """Making one runs nothing: each part is read when it is first used.

    The work tree is read once, so make a new one after files have changed. `network` lets a
    partial clone fetch missing objects, and `in_hook` shortens the wait for a lock. At `deadline`,
    a `time.monotonic`, long work stops and leaves the rest to the next run.
    """

    def __init__(self, repo: Repo, *, network: bool = False, in_hook: bool = False) -> None:
        self.repo = repo
        self.network = network
        self.in_hook = in_hook
        self.catches_up = network  # Whether to do the slow work that hooks have put off.
        self.deadline = float("inf")
        self.defers_rules = False  # See `rendering_once`.
        self._has_updated = False
        self._stores: dict[Location, Store] = {}

    @cached_property
    def index(self) -> Index:
        """As of the last `update_index`, by this process or another."""
        wait = HOOK_WAIT_SECONDS if self.in_hook else WAIT_SECONDS
        return Index(self.repo.state_path("cache.sqlite"), self.update_index, wait)

    @cached_property
    def status(self) -> Status:
        return self._with_held_edits(finish_status(self.repo, start_status(self.repo)))

    @cached_property
    def held_edits(self) -> dict[str, str]:
        return held_edits(self.repo)

    @cached_property
    def templates(self) -> RuleTemplates:
        from gitmem.render.templates import RuleTemplates

        return RuleTemplates(self.repo.root)

    @cached_property
    def settings(self) -> Settings:
        data, name = settings_file(self.repo.root)
        if not data:
            return Settings()
        text, known = data.decode("latin-1"), self.index.state.settings
        if not known or known[0] != text:
            self.index.state.settings = known = (text, parse_settings(data, name))
        return known[1]

    @property
    def policy(self) -> Policy:
        return self._known_policy.policy

    @property
    def refs(self) -> dict[str, str]:
        """The tips of the default branch and of the store's refs."""
        return self._known_policy.refs

    @property
    def store(self) -> Store:
        from gitmem.store.store import Store

        place = self.policy.location
        if place not in self._stores:
            branch, user_folder = self.status.branch, self.policy.user_folder
            self._stores[place] = Store(self.repo, place, branch, user_folder)
        return self._stores[place]

    @cached_property
    def history(self) -> History:
        from gitmem.history.commits import History

        return History(self.repo, self.status.head, network=self.network)

    @cached_property
    def on_memory_branch(self) -> bool:
        """Whether what is checked out is the cards, or a proposal of cards, rather than code."""
        branch, tips = self.status.branch, self.policy.default_tips
        if f"refs/heads/{branch}" == self.policy.ref or branch.startswith(PROPOSALS):
            return True
        # Some people keep Claude Code's own Markdown memory in a folder of this name.
        folder = os.path.join(self.repo.root, ".claude", "memory")
        has_cards = os.path.isdir(folder) and any(
            name.endswith((".yaml", ".yml")) for name in os.listdir(folder)
        )
        return bool(has_cards and tips and self.status.head) and not any(
            self.repo.merge_base(self.status.head, tip) for tip in tips
        )

    @cached_property
    def checkout(self) -> Checkout:
        """The code that cards are checked against."""
        code = self._code_status()
        if code is self.status:
            return WorkTree(self.repo, self.held_edits)
        return Revision(self.repo, code.head)

    def update_index(self) -> None:
        """Take in what has changed in the store and the code. With no change, this is cheap."""
        self.__dict__.pop("_known_policy", None)
        if "status" not in self.__dict__:
            with start_status(self.repo) as process:  # It runs while the refs are read.
                _ = self.policy
                self.status = self._with_held_edits(finish_status(self.repo, process))
        policy, last = self.policy, self.index.state.indexed
        session = os.path.join(session_path(self.repo, self.status.branch, "git"), PRIVATE_REF)
        stores = [*map(self.refs.get, policy.store_refs), *map(signature, policy.store_files)]
        stores.append("expired" if has_expired(session) else signature(session))
        stores += folder_signature(os.path.join(self.repo.root, TEMPLATES_FOLDER)).values()
        now = Indexed(self._code_status(), repr(stores), repr(policy))
        is_late = self._has_updated and time.monotonic() > self.deadline
        if is_late and last and last._replace(finished=True) == now:
            return
        if last != now and (self.network or last != now._replace(complete=False)):
            from gitmem.index.evaluate import evaluate, stored_cards

            self._has_updated = True
            evaluate(
                self.index,
                now,
                self.checkout,
                policy,
                lambda: stored_cards(self.store, network=self.network),
                self.templates,
                network=self.network,
                deadline=self.deadline,
            )

    def from_store(self, entries: Iterable[Entry]) -> list[Entry]:
        """The entries with each card read again from the store, and its places from the code.

        Whatever is to be stored or published comes through here, as the index may be wrong.
        """
        from gitmem.index.decide import examine

        by_id, fresh = {entry.id: entry for entry in entries}, []
        for key, stored in self.store.read().load(by_id).items():
            if isinstance(stored, Exception):
                raise stored
            fresh.append(by_id[key]._replace(**stored._asdict()))
        return examine(fresh, self.checkout)

    def find(self, typed: Iterable[str]) -> list[Entry]:
        """The cards that these ids, perhaps shortened, mean, as `from_store` gives them."""
        return self.from_store(self.index.find_all(typed))

    def _with_held_edits(self, status: Status) -> Status:
        held = {path: f"~{blob}" if blob else "+~" for path, blob in self.held_edits.items()}
        return status._replace(dirty=status.dirty | held)

    def _code_status(self) -> Status:
        """With the memory branch checked out, the code is that of the default branch."""
        if self.on_memory_branch and self.policy.default_tips:
            return Status(self.policy.default_tips[-1], "", {})
        return self.status

    @cached_property
    def _known_policy(self) -> KnownPolicy:
        """The policy is worked out again only if a setting or ref that it rests on has changed."""
        repo, settings, known = self.repo, self.settings, self.index.state.policy
        config = {
            key: value if key.startswith("gitmem.") else ""
            for key, value in repo.config.items()
            if key.startswith(("gitmem.", "remote."))
        }
        places = [repo.common_dir, *map(os.environ.get, _HOME_VARIABLES)]
        inputs = repr([config, places, settings.require_review, settings.branch])
        stamp = ref_signature(repo, known.policy.watched_refs) if known else ""
        if known and known.inputs == inputs:
            if stamp == known.stamp:
                return known
            policy, refs = known.policy, read_targets(repo, known.policy.watched_refs)
            default = [ref for ref in policy.default_refs if ref in refs and ref in known.refs]
            moved = {ref for ref, _ in refs.items() ^ known.refs.items()}
            if default and moved and moved.issubset(default):
                tips = list(dict.fromkeys(refs[ref] for ref in default))
                policy = follow_default_branch(repo, policy, settings, tips)
            elif moved:
                policy = read_policy(repo, settings, policy.user_folder)
            if policy.watched_refs != known.policy.watched_refs:
                refs = read_targets(repo, policy.watched_refs)
        else:
            policy = read_policy(repo, settings)
            refs = read_targets(repo, policy.watched_refs)
        self.index.state.policy = known = KnownPolicy(inputs, policy, refs, stamp)
        return known
