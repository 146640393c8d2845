import pytest

from gitmem.agents.shell import steps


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
            [("/r", "timeout 60 npm ci"), ("/r", "sudo -E ls"), ("/r", "fi")],
        ),
        ("ls; echo 'unclosed", [("/r", "ls"), ("/r", "echo")]),
    ],
)
def test_a_shell_command_is_split_into_steps(command, expected):
    found = [step for step in steps(command, "/r") if step.words[0] not in ("cd", "pushd")]
    assert [(step.folder, " ".join(step.words)) for step in found] == expected
