"""The cursor, held to git's own answers."""

import random

from gitmem.history import commits
from gitmem.history.commits import History


def test_it_agrees_with_git_wherever_the_head_moves(project, monkeypatch):
    monkeypatch.setattr(commits, "WINDOW", 3)
    chance, made = random.Random(1), [project.git("rev-parse", "HEAD")]
    for number in range(14):
        parents = dict.fromkeys(chance.choices(made[-4:], k=chance.choice([1, 1, 2])))
        message = f"Step {number}" + ("\n\nRetires: abc1234" if number % 3 == 0 else "")
        options = [word for parent in parents for word in ("-p", parent)]
        made.append(project.git("commit-tree", *options, "-m", message, "HEAD^{tree}"))
    for head in [*made[::2], *chance.choices(made, k=15)]:
        history, under = History(project.repo, head), project.git("rev-list", head).split()
        plain = project.git("rev-list", "--no-merges", "-3", head).split()
        assert set(plain) <= set(history.latest()) <= set(under)
        assert history.latest()[0] == head
        assert history.contains(made) == set(under)
        answers = project.git("rev-list", "--grep=Retires:", head).split()
        assert {commit.id for commit in history.verdicts()} == set(answers)
        assert [commit.id for commit in history.commits(under)] == under


def test_a_revert_below_the_searched_depth_is_found_by_its_date(project, monkeypatch):
    monkeypatch.setattr(commits, "WINDOW", 1)
    monkeypatch.setattr(commits, "_VERDICT_DEPTH", 1)
    project.commit("Grow the pool", {"src/db.py": "POOL = 8\n"})
    project.git("revert", "--no-edit", "HEAD")
    revert = project.git("rev-parse", "HEAD")
    history = History(project.repo, project.commit("Grow it", {"src/db.py": "POOL = 6\n"}))
    assert history.verdicts() == []
    assert [commit.id for commit in history.verdicts(since="2000-01-01")] == [revert]


def test_diffs_give_the_added_lines_of_the_wanted_files(project):
    lines = [f"line {number} of a long file" for number in range(1, 400)]
    project.commit("Add", {"long.txt": "\n".join(lines)})
    lines[199:200] = ["new", "newer"]
    history = History(
        project.repo, project.commit("Edit", {"long.txt": "\n".join(lines), "b": "b"})
    )
    [(_, [diff])] = history.diffs(history.commits(history.latest(1)), lambda path: path != "b")
    assert diff.added_rows == [200, 201]
    assert diff.hunks[0].removed == ("line 200 of a long file",)
