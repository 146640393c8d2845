import pytest

from gitmem.agents.shell import steps
from gitmem.search.commands import rejected_commands


@pytest.mark.parametrize(
    ("text", "commands"),
    [
        ("Use pnpm, not npm.", ["npm"]),
        ("Use pnpm, not npm or yarn: the lock file is pnpm's.", ["npm", "yarn"]),
        ("Never run `git push --force` on main.", ["git push --force"]),
        ("Run `buf generate` instead of `protoc`.", ["protoc"]),
        ("Don't use pip here; use uv.", ["pip"]),
        ("Do not run cargo update in passing.", ["cargo update"]),
        ("Prefer `uv add` over `pip install`.", ["pip install"]),
        ("Do **not** use npm.", ["npm"]),
        ("用 pnpm，不要用 npm", ["npm"]),
        ("Do not make the field public.", []),
        ("Run `npm test` after editing.", []),
    ],
)
def test_the_commands_that_a_card_rejects(text, commands):
    assert [" ".join(words) for words in rejected_commands(text)] == commands


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cd web && CI=1 npm test | tail", [("/r/web", "npm test"), ("/r/web", "tail")]),
        ("cat 'a b.py'\nls", [("/r", "cat a b.py"), ("/r", "ls")]),
        ("cat <<EOF\nnpm install\nEOF\nls", [("/r", "cat"), ("/r", "ls")]),
        ("# Don't guess\ncat 'a #1' # why", [("/r", "cat a #1")]),
        ("(cd web && ls) && cat a", [("/r/web", "ls"), ("/r", "cat a")]),
        ("cd web 2>/dev/null; ls; cd -; cat a", [("/r/web", "ls"), ("/r", "cat a")]),
        (
            "if timeout 60 npm ci; then sudo -E ls; fi",
            [("/r", "npm ci"), ("/r", "ls"), ("/r", "fi")],
        ),
        ("ls; echo 'unclosed", [("/r", "ls"), ("/r", "echo")]),
    ],
)
def test_a_shell_command_is_split_into_steps(command, expected):
    found = [step for step in steps(command, "/r") if step.words[0] not in ("cd", "pushd")]
    assert [(step.folder, " ".join(step.unwrapped)) for step in found] == expected
