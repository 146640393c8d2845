"""What one run reads, and what it leaves for the next."""

import itertools

from gitmem.cards.card import Card
from gitmem.git.checkout import Revision
from gitmem.mine.run import mine, record_progress
from gitmem.ops.add import add_derived
from gitmem.ops.sync import sync
from gitmem.ops.tidy import offers
from gitmem.project import open_project


def run(clone, **options):
    repo = clone.repo
    mined = mine(repo, Revision(repo, repo.commit("HEAD")), ignore=(), **options)
    record_progress(repo, mined)
    return mined


def test_a_deadline_leaves_the_rest_for_later_runs(project, monkeypatch):
    lessons = [f"Part {n} is slow." for n in range(6)]
    for n, lesson in enumerate(lessons):
        project.commit(f"Add\n\nGotcha: {lesson}", {f"src/part{n}.py": f"size = {n}\n"})
    assert run(project, deadline=0).commits == []
    # Each look at this clock takes a second, and a batch is one commit.
    clock = itertools.count()
    monkeypatch.setattr("gitmem.mine.run.monotonic", lambda: next(clock))
    monkeypatch.setattr("gitmem.mine.run._HURRIED_BATCH_SIZE", 1)
    runs = [run(project, deadline=next(clock) + 5) for _ in range(5)]
    assert runs[0].unfinished and not runs[-1].unfinished
    assert sorted(card.text for mined in runs for card in mined.cards) == lessons
    assert sum(len(mined.commits) for mined in runs) == 7


def test_an_upgrade_tells_only_the_old_drafts_that_would_still_be_mined(project, monkeypatch):
    lesson = "The pool deadlocks above four connections."
    taught = project.commit(f"Tune\n\nGotcha: {lesson}", {"src/db.py": "POOL = 3\n"})
    later = [project.commit(f"Work {n}", {"src/work.py": f"n = {n}\n"}) for n in range(3)]
    mined_before = [
        Card(lesson, origin="trailer", importance=4, paths=("src/db.py",), commits=(taught,)),
        Card("`lib/` moved to `src/`.", origin="diff", paths=("src/",), commits=(later[0],)),
        Card("Breaking change: X", origin="trailer", paths=("src/",), commits=(later[1],)),
        Card("A reviewer liked this.", origin="message", paths=("src/",), commits=(later[2],)),
    ]
    with monkeypatch.context() as earlier:
        earlier.setattr("gitmem.admit.MINER", 0)
        earlier.setattr("gitmem.mine.run.MINER", 0)
        good, moved, breaking, liked = add_derived(
            open_project(str(project.path)), mined_before, "Mine"
        ).ids
        run(project)
    project.mem("accept", liked)
    before = project.card(moved)
    monkeypatch.setattr(
        "gitmem.history.commits.WINDOW", 2
    )  # The lesson's commit now lies past the window.
    sync(open_project(str(project.path)))
    told = [key for key in (good, moved, breaking, liked) if key[:7] in project.rules()]
    assert told == [good, liked] and project.card(moved) == before
    assert {offer.retire.id for offer in offers(open_project(str(project.path)))} == {
        moved,
        breaking,
    }
