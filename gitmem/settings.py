"""The team's settings, in `.claude/gitmem.yaml`. They come with a clone, so are untrusted."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from gitmem.errors import GitmemError
from gitmem.files import as_utf8, read_inside
from gitmem.git.repo import Repo

SETTINGS_FILE = ".claude/gitmem.yaml"
_OTHER_SPELLING = ".claude/gitmem.yml"
TEMPLATES_FOLDER = ".claude/gitmem/templates"
MAX_SETTINGS_BYTES = 100_000
_SWITCH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Settings(NamedTuple):
    ignore: tuple[str, ...] = ()
    commit_rules: bool = False
    fail_on_repeats: bool = False
    path_tokens: int = 1_500
    always_tokens: int = 2_000
    always_lines: int = 200
    rule_files: int = 300
    # These two are read from the default branch, so that no other branch can change them.
    require_review: bool | None = None
    branch: str = "gitmem/memory"


def settings_file(root: str) -> tuple[bytes, str]:
    """The bytes and the name of the work tree's settings; no bytes if there are none."""
    return _either_file(lambda name: read_inside(root, name, MAX_SETTINGS_BYTES))


def settings_at(repo: Repo, commit: str) -> Settings:
    data, name = _either_file(lambda n: repo.objects.read(f"{commit}:{n}", MAX_SETTINGS_BYTES))
    return parse_settings(data, f"{commit[:10]}:{name}")


def _either_file(read: Callable[[str], bytes | None]) -> tuple[bytes, str]:
    usual, other = read(SETTINGS_FILE), read(_OTHER_SPELLING)
    if usual and other:
        cause = f"both {SETTINGS_FILE} and {_OTHER_SPELLING} have settings"
        raise GitmemError(cause, "Move them all into one, and delete the other.")
    return (other, _OTHER_SPELLING) if other else (usual or b"", SETTINGS_FILE)


def parse_settings(data: bytes | None, name: str = SETTINGS_FILE) -> Settings:
    if not data:
        return Settings()
    from gitmem import plain_yaml

    document = plain_yaml.load(as_utf8(data, name), name)
    values = {}
    for key, value in document.values.items():
        field = setting_name(key)
        try:
            if field not in Settings._fields:
                raise GitmemError("not a setting", f"Use one of {', '.join(Settings._fields)}.")
            if value != "":
                values[field] = _read(field, value)
        except GitmemError as error:
            line = document.lines[key].start + 1
            raise GitmemError(f"{name}:{line}: {key}: {error.cause}", error.hint) from None
    return Settings(**values)


def setting_name(key: str) -> str:
    return key.strip().lower().replace("-", "_").replace(" ", "_")


def _read(field: str, value: Any) -> Any:
    if field == "ignore":
        from gitmem.cards.fields import read_paths

        return read_paths(value)
    word = str(value).strip()
    if field in ("commit_rules", "fail_on_repeats", "require_review"):
        if word.lower() not in _SWITCH:
            raise GitmemError("expected true or false")
        return _SWITCH[word.lower()]
    if field == "branch":
        return _branch_name(word.removeprefix("refs/heads/"))
    return _positive(word)


def _branch_name(name: str) -> str:
    part = r"\w+(?:[.-]\w+)*"
    if not re.fullmatch(rf"{part}(?:/{part})*(?<!\.lock)", name) or name == "HEAD":
        raise GitmemError("not a branch name")
    return name


def _positive(word: str) -> int:
    if not re.fullmatch(r"[1-9][0-9]{0,6}|[1-9][0-9]{0,2}[,_ ][0-9]{3}", word):
        raise GitmemError("expected a whole number above 0")
    return int(re.sub("[,_ ]", "", word))
