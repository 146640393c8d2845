"""Set one key of the team's settings file, and keep the rest as people wrote it."""

from __future__ import annotations

import os

from gitmem import plain_yaml
from gitmem.files import as_utf8, inside, write_atomically
from gitmem.settings import (
    parse_settings,
    setting_name,
    settings_file,
)


def turn_on(root: str, name: str) -> str:
    """Returns the file's name."""
    data, file = settings_file(root)
    document = plain_yaml.load(text := as_utf8(data, file), file)
    old = next(
        (span for key, span in document.lines.items() if setting_name(key) == name), range(0)
    )
    lines = [line for number, line in enumerate(text.splitlines()) if number not in old]
    data = "".join(f"{line}\n" for line in (*lines, f"{name}: true")).encode()
    parse_settings(data)
    path = inside(root, file)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    write_atomically(path, data)
    return file
