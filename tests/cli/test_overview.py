import re

from gitmem.cli.commands import SUMMARIES
from tests.sandbox import Clone


def test_the_numbers_add_up_and_what_is_gone_is_not_in_doubt(project):
    project.add_retries(), project.add("Pools are small", "--anchor", "src/db.py:1")
    project.add("A long note", "--kind", "reference")
    project.add("Be briefer", "--supersedes", project.add("Be wordy"))
    project.replace("src/http.py", "= 3", "= 5"), project.write({"src/db.py": None})
    expected = (
        "Told to agents  1 of 5 cards\n"
        "To review       5 drafts\n"
        "In doubt        1 card\n"
        "Guarded         0 past fixes\n"
        "Not told        1 only searched; 1 about code that is gone; 1 replaced\n"
    )
    assert expected in project.mem("sync").stderr and expected in project.mem("status").stdout
    assert "1 in doubt; 1 about code that is gone" in project.mem("verify").stderr
    assert [project.json("report")["states"][key] for key in ("told", "in_doubt")] == [1, 1]


def test_a_bare_command_gives_one_next_step_at_a_time(project, tmp_path):
    project.commit("Shrink\n\nGotcha: `POOL` above 3 deadlocks.", {"src/db.py": "POOL = 3\n"})
    for expected, then in (
        ("sync", "sync"),
        ("init", "init"),
        ("review", "accept --all"),
        ("list", "list"),
    ):
        done = project.mem()
        assert "Told to agents" in done.stdout
        assert re.findall("`git mem (.*?)`", done.stderr) == [expected]
        project.mem(*then.split())
    assert "usage:" in Clone(tmp_path).mem().stdout


def test_help_shows_the_daily_commands_and_the_rest_are_one_step_away(clone):
    def commands(*words):
        return set(re.findall(r"(?m)^  (\w+)  ", clone.mem("help", *words).stdout))

    assert len(commands()) == 8 and commands("--all") == set(SUMMARIES)
