"""The small values that let a run skip what the last one did. Each is None until it is set."""

import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from gitmem.database import Database, unpack
from gitmem.git.status import Status
from gitmem.settings import Settings
from gitmem.store.policy import Policy

if TYPE_CHECKING:
    from gitmem.index.answers import KnownAnswers
    from gitmem.index.provenance import CommitFacts

Value = TypeVar("Value")


class Indexed(NamedTuple):
    """What the cards were last checked against."""

    code: Status
    stores: str  # Changes when any ref that holds cards moves.
    policy: str
    complete: bool = True  # False while a partial clone lacks some cards.
    finished: bool = True  # False if a deadline left some cards unchecked.


class KnownPolicy(NamedTuple):
    inputs: str  # The settings that it was worked out from.
    policy: Policy
    refs: dict[str, str]  # Its watched refs, as they were then,
    stamp: str  # and their `ref_signature`.


class MinedUpTo(NamedTuple):
    history: str  # Changes when there may be more to mine.
    complete: bool  # False if a hook left slow work, or the network's, to a typed `sync`.


class Rendered(NamedTuple):
    """What the rule files hold."""

    cards: int = 0
    files: int = 0
    cut: int = 0  # Live cards that did not fit a budget. They can still be searched.
    complaint: str = ""  # Why the team's templates were passed over, if they were.


class StaleLine(NamedTuple):
    """A line of a hand-written rule file that mentions something which has gone."""

    file: str
    line: int
    kind: str  # A path, name, script or target.
    name: str
    commit: str  # Empty if the removal is not committed yet.
    new_name: str

    @property
    def message(self) -> str:
        fate = f"was renamed to `{self.new_name}`" if self.new_name else "was removed"
        when = f"in {self.commit[:10]}" if self.commit else "since the last commit"
        return f"the {self.kind} `{self.name}` {fate} {when}"

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}"


class Saved(Generic[Value]):
    """An attribute that is kept as JSON. `build` gives it back its type."""

    def __init__(self, build: Callable[[Any], Value]) -> None:
        self._build = build

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, state: "State", owner: type) -> Value | None:
        def read() -> Value | None:
            text = state.database.value("SELECT value FROM state WHERE name = ?", self._name)
            return None if text in (None, "null") else unpack(text, self._build)

        return state.database.guarded(read)

    def __set__(self, state: "State", value: Value | None) -> None:
        state.database.run("REPLACE INTO state VALUES (?, ?)", self._name, json.dumps(value))


def _commit_facts(values: Any) -> "CommitFacts":
    from gitmem.index.provenance import CommitFacts

    return CommitFacts(*values)


def _answers(values: Any) -> "KnownAnswers":
    from gitmem.index.answers import Answer, KnownAnswers

    return KnownAnswers(values[0], values[1], [Answer(*row) for row in values[2]], values[3])


class State:
    # The settings file's text and what it says, which spares a run the YAML parser.
    settings = Saved(lambda v: (str(v[0]), Settings(tuple(v[1][0]), *v[1][1:])))
    policy = Saved(lambda v: KnownPolicy(v[0], Policy(*v[1]), v[2], v[3]))
    indexed = Saved(lambda v: Indexed(Status(*v[0]), *v[1:]))
    unchecked = Saved(list[str])  # The ids of the cards that a deadline left as they were.
    is_filling = Saved(bool)  # Whether it started empty, and has yet to read some cards.
    generation = Saved(int)  # Rises whenever what agents would be told changes.
    commit_facts = Saved(_commit_facts)
    taken_in = Saved(str)  # The tips of the accepted cards when `sync` last took them in.
    mined = Saved(lambda v: MinedUpTo(*v))
    rendered = Saved(lambda v: (str(v[0]), Rendered(*v[1])))  # With what it was rendered from.
    in_rules = Saved(list[str])  # The ids of the cards that the rule files hold.
    left_to_hooks = Saved(dict[str, list[str]])  # For each other agent, those that its rules lack.
    stale_exports = Saved(list[str])  # For each export that could not be refreshed, what to do.
    template_fault = Saved(tuple[str, str])  # A version of the card template, and how it failed.
    committed_rules = Saved(str)  # What the tracked rules were last written from.
    answers = Saved(_answers)
    # What the hand-written rules were checked against, whether to the end, and what was found.
    stale_lines = Saved(lambda v: (str(v[0]), bool(v[1]), [StaleLine(*row) for row in v[2]]))
    # A commit, the clone's depth, and each thing that those rules mention, with any removal.
    removals = Saved(lambda v: (str(v[0]), str(v[1]), list(v[2])))
    # The work tree as it was last scanned, and each check's matches there.
    scanned = Saved(lambda v: (Status(*v[0]), dict(v[1])))
    searchable_generation = Saved(int)
    searchable_head = Saved(str)

    def __init__(self, database: Database) -> None:
        self.database = database
