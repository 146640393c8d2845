"""A team that acts at random, with a model of what each act may and may not do to the cards.

Every value written is a new word, and the model notes the words that its writer could see. A word
may leave a card only for one that was written in sight of it. Commands run in this process.
GITMEM_TEST_ROUNDS=200 plays two hundred teams.
"""

import contextlib
import random
import re
import shutil
from collections import defaultdict

import pytest

from gitmem.cards.card import Tier
from gitmem.cli.commands import load
from gitmem.cli.commands.parser import parser_for
from gitmem.errors import GitmemError
from gitmem.git.repo import Repo
from gitmem.git.trees import edit_tree
from gitmem.project import open_project
from tests.sandbox import ROUNDS, card_file

pytestmark = pytest.mark.slow

FIELDS = ("text", "why")
WORD = r"zq[a-z]{7}"
MEMORY = "refs/heads/gitmem/memory"
ROLLING = "gitmem/proposals/landed"
WEIGHTS = {
    "add": 3, "edit": 12, "forget": 2, "accept": 8, "push": 5, "pull": 3, "fetch": 6,
    "propose": 4, "review": 5, "promote": 5, "teach": 4, "reword": 6, "land": 3,
    "undo": 3, "clobber": 3, "clean": 1, "migrate": 1, "roll": 6, "close": 1, "dismiss": 4,
}  # fmt: skip
STEPS = 18


@pytest.mark.parametrize("seed", range(ROUNDS or 2))
def test_nothing_is_lost_leaked_or_brought_back(team, seed):
    model = Model(team, seed)
    try:
        model.play(STEPS)
    except Exception as error:
        error.add_note("\n".join(model.log))
        raise


class NothingToDoError(Exception):
    """The act that was drawn has nothing to act on."""


def need(condition):
    if not condition:
        raise NothingToDoError


class Model:
    def __init__(self, team, seed):
        self.team, self.rng, self.log = team, random.Random(seed), []
        self.clones = [team.a, team.b]
        self.views = {clone: {} for clone in self.clones}
        self.written = defaultdict(set)  # For each card and field, its words.
        self.overwritten = {}  # For each word, those that its writer saw, and that they had seen.
        self.forgotten, self.declined, self.withdrawn = set(), set(), set()
        self.sent = set()  # Cards that may have left the clone that made them.
        self.accepted = set()
        self.dismissed = []  # Each dismissal's card and reason.
        self.closed = (
            set()
        )  # Cards of a proposal that was closed, which their owners may yet accept.
        self.private, self.secrets = set(), set()  # Ids, and words.
        self.unpushed = {}  # For each clone, the lesson of its latest commit if that is not pushed.

    def play(self, steps):
        first, second = self.clones
        first.commit("Call", {"src/calls.py": "".join(f"risky({n})\n" for n in range(STEPS))})
        first.git("push", "-q"), second.git("pull", "-q")
        for act, clone in [("add", first), ("accept", first), ("push", first), ("fetch", second)]:
            self.step(act, clone)
        done = 0
        while done < steps:
            [act] = self.rng.choices(list(WEIGHTS), list(WEIGHTS.values()))
            done += self.step(act, self.rng.choice(self.clones))
        self.settle()

    def step(self, act, clone):
        try:
            getattr(self, act)(clone)
        except NothingToDoError:
            return False
        self.look(clone)
        return True

    def mem(self, clone, command, *arguments, unless=()):
        """False if the command is refused for one of the causes in `unless`."""
        self.log.append(f"{clone.path.name}$ git mem {command} {' '.join(arguments)}")
        try:
            with contextlib.chdir(clone.path):
                load(command).run(parser_for(command).parse_intermixed_args(arguments))
        except GitmemError as error:
            self.log.append(f"  {error}")
            if not any(cause in str(error) for cause in unless):
                raise
            return False
        return True

    def git(self, clone, *arguments, **options):
        self.log.append(f"{clone.path.name}$ git {' '.join(arguments)}")
        return clone.git(*arguments, **options)

    def word(self):
        return "zq" + "".join(self.rng.choices("bcdfghjklmnpvw", k=7))

    def wrote(self, card_id, field, word, seen=()):
        self.written[card_id, field].add(word)
        self.overwritten[word] = {*seen}.union(*(self.overwritten[one] for one in seen))

    def behind(self, words):
        return set().union(*(self.overwritten[word] for word in words))

    def pick(self, clone, test=lambda entry: entry.tier == Tier.PROJECT):
        """One of the first few cards that pass, so that edits meet."""
        found = [e for e in self.views[clone].values() if not e.card.retired and test(e)]
        found = [e for e in found if e.id not in self.withdrawn]
        need(found)
        return self.rng.choice(found[:3])

    def look(self, clone):
        """Check the clone's cards against what it had before."""
        before, now = self.views[clone], {e.id: e for e in open_project(clone.path).index.all()}
        self.views[clone] = now
        for key, entry in now.items():
            assert not (key in self.withdrawn and entry.live), f"{key} was withdrawn"
            assert not (key in self.private and entry.tier == Tier.PROJECT), f"{key} is private"
            may_retire = self.forgotten | self.declined | self.closed
            assert not entry.card.retired or key in may_retire, f"{key} retired"
        for key, old in before.items():
            assert key in now, f"{key} is lost"
            if key in self.closed:
                continue
            assert now[key].card.retired or not old.card.retired, f"{key} came back"
            assert {*old.card.dismissed} <= {*now[key].card.dismissed} or now[key].card.retired
            for field in FIELDS if not now[key].card.retired else ():
                words = words_in(now[key], field)
                assert words_in(old, field) <= words | self.behind(words), f"{key} lost its {field}"
                assert not words & self.behind(words), f"{key} is a rival of its own successor"

    def created(self, clone, word):
        self.look(clone)
        [entry] = [e for e in self.views[clone].values() if word in e.card.text]
        assert entry.live, f"{entry.id} is withheld: {entry.reason}"
        self.wrote(entry.id, "text", word)
        self.log.append(f"  {entry.id}")
        return entry.id

    def add(self, clone):
        options = ("--path", "src/calls.py", "--check", "risky")
        self.mem(clone, "add", f"Mind {(word := self.word())}", *options)
        self.created(clone, word)

    def edit(self, clone, entry=None, field=None):
        entry = entry or self.pick(clone)
        field, word = field or self.rng.choice([*entry.card.conflicts] or FIELDS), self.word()
        self.mem(clone, "edit", entry.id, f"--{field}", f"Mind {word}")
        self.wrote(entry.id, field, word, words_in(entry, field))

    def dismiss(self, clone):
        entry = self.pick(clone, lambda e: e.tier == Tier.PROJECT and e.live and e.card.check)
        word, place = self.word(), f"src/calls.py:{len(self.dismissed) + 1}"
        self.mem(clone, "scan", entry.id, "--dismiss", place, "--why", word)
        self.dismissed.append((entry.id, word))

    def forget(self, clone):
        entry = self.pick(clone)
        self.mem(clone, "forget", entry.id)
        self.forgotten.add(entry.id)

    def accept(self, clone):
        need(any(entry.pending for entry in self.views[clone].values()))
        self.mem(clone, "accept", "--all")
        self.accepted |= {key for key, e in self.views[clone].items() if e.tier == Tier.PROJECT}

    def undo(self, clone):
        """Whatever is undone at once leaves no mark."""
        entry = self.pick(clone, lambda e: e.tier == Tier.PROJECT and not e.card.conflicts)
        acts = [["forget"], ["edit", "--why", "Never mind"], *[["accept"]] * entry.pending]
        command, *options = self.rng.choice(acts)
        self.mem(clone, command, entry.id, *options), self.mem(clone, "undo")
        found = open_project(clone.path).index.find(entry.id)
        # `accept` masks the code that is not pushed, and that stays so.
        now, before = (e.card._replace(base={}, anchors=()) for e in (found, entry))
        assert now == before and found.finding.places == entry.finding.places
        assert found.pending == entry.pending

    def push(self, clone):
        self.mem(clone, "push")
        self.sent |= self.accepted & self.views[clone].keys()

    def pull(self, clone):
        self.mem(clone, "pull")

    def fetch(self, clone):
        self.git(clone, "fetch", "-q", "--prune")
        if self.rng.random() < 0.5:
            self.mem(clone, "sync")

    def propose(self, clone):
        need(any(entry.pending for entry in self.views[clone].values()))
        self.mem(clone, "propose", "--name", self.word(), unless=["needs a branch"])
        self.sent |= {key for key, e in self.views[clone].items() if e.tier == Tier.PROJECT}

    def roll(self, clone):
        """Add to the rolling proposal, which must not take up a card that was turned down."""
        before = self.new_cards(ROLLING)
        options = self.rng.choice([["--landed"], ["--rolling"], ["--landed", "--rolling"]])
        self.mem(clone, "propose", *options, unless=["needs a branch"])
        added = self.new_cards(ROLLING) - before
        assert not added & (self.declined | self.closed | self.private), f"{added} is offered"
        self.sent |= added

    def close(self, _):
        need(branches := self.team.proposals())
        branch = self.rng.choice(branches)
        self.closed |= self.new_cards(branch, "AMD")
        self.git(self.team.remote, "branch", "-qD", branch)

    def new_cards(self, branch, changes="A"):
        options = ("--name-only", f"--diff-filter={changes}", f"{MEMORY}...{branch}")
        return set(re.findall(r"(\w+)\.yaml", self.team.remote.git("diff", *options, code=None)))

    def review(self, _):
        """Merge or squash a proposal on the remote, perhaps without one of its new cards."""
        remote = self.team.remote
        need(branches := self.team.proposals())
        branch = self.rng.choice(branches)
        merge = remote.run("git", "merge-tree", "--write-tree", MEMORY, branch, code=None)
        if merge.returncode == 0 and not remote.git("for-each-ref", "refs/notes"):
            parents = ["-p", MEMORY, *self.rng.choice([[], ["-p", branch]])]
            tip = remote.git("commit-tree", merge.stdout.strip(), *parents, "-m", "Merge")
            added = remote.git("diff", "--name-only", "--diff-filter=A", MEMORY, tip)
            new = sorted({*re.findall(r"(\w+)\.yaml", added)} - self.accepted)
            if new and len(branches) == 1 and self.rng.random() < 0.3:
                self.declined.add(new[0])
                bare = Repo("", str(remote.path), str(remote.path), "sha1")
                tree = edit_tree(bare, tip, {card_file(new[0]): None})
                tip = remote.git("commit-tree", tree, *parents, "-m", f"Decline {new[0]}")
            self.log.append(f"review: {parents} without {sorted(self.declined)}")
            remote.git("update-ref", MEMORY, tip)
            self.git(remote, "branch", "-qD", branch)

    def promote(self, clone):
        """Make an unpublished card personal, or reword a personal one and share it."""
        entry = self.pick(clone, lambda e: e.id not in self.sent and not e.card.commits)
        if entry.tier == Tier.PROJECT:
            self.mem(clone, "promote", entry.id, "--to", "personal")
            self.private.add(entry.id), self.accepted.discard(entry.id)
        else:
            self.edit(clone, entry, "text")
            self.secrets |= self.behind(self.written[entry.id, "text"])
            self.mem(clone, "promote", entry.id)
            self.private.remove(entry.id)

    def teach(self, clone):
        name = self.word()[2:]
        clone.write({f"src/{name}.py": f"LIMIT_{name} = 3\n"}), clone.git("add", "src")
        self.commit(clone, name)

    def commit(self, clone, name, *options):
        lesson = f"Gotcha: The {(word := self.word())} service bans more than `LIMIT_{name}` calls."
        self.git(clone, "commit", "-q", *options, "-m", "Cap the calls", "-m", lesson)
        self.mem(clone, "sync")
        self.unpushed[clone] = name, self.created(clone, word)

    def reword(self, clone):
        """Correct the lesson of the latest commit, if nobody has taken it up."""
        name, key = self.unpushed.get(clone, ("", ""))
        need(key and key not in self.sent and self.views[clone][key].is_unedited_draft)
        self.withdrawn.add(key)
        if is_reset := self.rng.random() < 0.6:
            self.git(clone, "reset", "-q", "--soft", "HEAD~")
        self.commit(clone, name, *([] if is_reset else ["--amend"]))

    def land(self, clone):
        need(self.unpushed.pop(clone, None))
        self.git(clone, "pull", "-q", "--rebase"), self.git(clone, "push", "-q", "origin", "main")
        self.mem(clone, "sync")

    def clobber(self, clone):
        """Overwrite or delete the local memory ref with plain git."""
        forced = ["fetch", "-q", "origin", "+refs/notes/*:refs/notes/*", f"+{MEMORY}*:{MEMORY}*"]
        self.git(clone, *self.rng.choice([forced, ["update-ref", "-d", MEMORY]]))
        self.mem(clone, "sync")

    def clean(self, clone):
        self.git(clone, "gc", "-q", "--prune=now")
        shutil.rmtree(clone.path / ".git/gitmem", ignore_errors=True)
        self.mem(clone, "sync")

    def migrate(self, clone):
        self.mem(
            clone,
            "migrate",
            "branch" if "notes" in open_project(clone.path).policy.ref else "notes",
        )

    def settle(self):
        """Everyone shares everything. Then all agree on the latest words, and nothing leaks."""
        for _ in self.team.proposals():
            self.review(None)
        for clone in self.clones:
            self.step("land", clone), self.step("pull", clone)
            for entry in list(self.views[clone].values()):
                for field in entry.card.conflicts:
                    self.edit(clone, entry, field), self.look(clone)
            self.step("accept", clone), self.step("push", clone)
        late = self.team.join("late")
        self.views[late] = {}
        for clone in (*self.clones[:-1], late):
            self.mem(clone, "pull"), self.git(clone, "pull", "-q", "--rebase")
            self.mem(clone, "sync"), self.look(clone)
        for view in self.views.values():
            self.check_settled(view)
        secrets = self.secrets.union(*(self.written[k, f] for k in self.private for f in FIELDS))
        for place in (*self.clones, self.team.remote) if secrets else ():
            history = place.git("log", "--all", "--patch", "--diff-merges=separate")
            assert not secrets.intersection(re.findall(WORD, history)), f"{place.path.name} leaks"

    def check_settled(self, view):
        for key, field in [pair for pair, words in self.written.items() if words]:
            if key in self.forgotten | self.declined | self.withdrawn:
                assert key not in view or not view[key].live, f"{key} is live again"
            elif key not in self.private | self.closed:
                words = self.written[key, field]
                assert key in view, f"{key} was never shared"
                assert words_in(view[key], field) == words - self.behind(words), f"{field} of {key}"
                reasons = {dismissal.why for dismissal in view[key].card.dismissed}
                assert reasons == {word for card, word in self.dismissed if card == key}


def words_in(entry, field):
    """One word, or one for each rival edit."""
    return set(re.findall(WORD, str(entry.card.conflicts.get(field) or getattr(entry.card, field))))
