"""Pick out the paths, names, scripts and targets that a rule file mentions."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from gitmem.render.rules import BLOCK_END, BLOCK_START

PATH, NAME, SCRIPT, TARGET = "path", "name", "script", "target"
WRITTEN_BY_TOOLS = rf"(?s){BLOCK_START}.*?{BLOCK_END}|<claude-mem-context>.*?</claude-mem-context>"
# "`old_send` was removed" is true, and stays so.
_ABOUT_THE_PAST = (
    r"(?i)\b(?:(?:was|were|been|is|are|now) (?:\w+ )?(?:removed|deleted|renamed|replaced|gone)"
    r"|no longer|formerly|previously|used to be|replaces|(?:the|its) (?:old|former|removed|deleted)"
    r"|(?:moved|renamed) from|re-?(?:introduce|add)|bring back)\b|已(?:删除|移除|废弃)"
)
_PATH = r"(?<![\w./*>}\]$~:@-])@?([\w./][\w./@-]*+)(?![({<])"
_ODD_PATH = r"(?=.*[^0-9A-Za-z_./@-])[\w.][\w.@-]*(?: \w+)?/[][\w./@()+$-]+"
_OPTIONS = r"(?: +(?:(?:-C|-F|--filter|--prefix|--cwd|--dir) +\S+|-\S+|\w+=\S+))*+"
_COMMANDS = {
    SCRIPT: rf"\b(?:npm{_OPTIONS} +run|(?:pnpm|yarn|bun){_OPTIONS}(?: +run)?+){_OPTIONS}"
    r" +(?!(?:install|add|publish|pack|version|update|link|init)(?![\w:-]))(\w[\w:.-]*+)(?![*<{])",
    TARGET: rf"(?:^|[$&;|(] *|=\S* +)(?:make|just){_OPTIONS} +(\w[\w./-]*+)(?![*<{{])",
}
_SYMBOL = r"[@$&*.<]?((?:\w+(?:\.|::|->|#))*\w+)!?(\(.*\)| *=.*|<.*>| */?>)?"


class Reference(NamedTuple):
    kind: str
    name: str
    folder: str = ""  # For a path, the folder of the rule file, where it may start from.


def words_in(text: str) -> set[str]:
    return set(re.findall(r"\w+", text, re.ASCII))


def references(
    file: str, text: str, words: Collection[str] = ("",)
) -> Iterator[tuple[int, Reference]]:
    """Each with its line, from the lines that have one of `words`.

    "Run `make lint` in `web/`" has the target `lint` and the path `web/`.
    """
    text = re.sub(f"{WRITTEN_BY_TOOLS}|<!--.*?-->", lambda found: "\n" * found[0].count("\n"), text)
    folder, fence = posixpath.dirname(file), ""
    for number, line in enumerate(text.replace("\xa0", " ").split("\n"), 1):
        line = re.sub(r"\[[^][]*\]\(\w+://\S*|\b\w+://\S*|\bmdc:", "", line[:5_000]).strip()
        if (mark := re.match(r"(`{3,}|~{3,})[^`]*$", line)) and mark[1].startswith(fence):
            fence = "" if fence else mark[1]
        elif any(word in line for word in words) and not re.search(_ABOUT_THE_PAST, line):
            found = dict.fromkeys(_in_line(line, folder, is_code=bool(fence)))
            yield from ((number, one) for one in found)


def _in_line(line: str, folder: str, *, is_code: bool) -> Iterator[Reference]:
    spans = [line] if is_code else re.findall(r"`([^`]+)`", line)
    # In sample code, a quoted path is made up unless it is imported.
    is_sample = is_code and not re.search(r"\b(?:import|from|require|include)\b", line)
    said = re.sub(r"'[^']*'|\"[^\"]*\"", "", line) if is_sample else line
    words = [word.rstrip(".") for word in re.findall(_PATH, said, re.ASCII)]
    for word in (one for one in words if not any(other.endswith(f"/{one}") for other in words)):
        # Outside backticks, "client/server" is no path.
        is_marked = word.endswith("/") or ("/" in word and any(word in span for span in spans))
        is_file = re.search(r"\.[a-z]\w*$", word) or (word in spans and word.endswith("file"))
        if (is_marked or is_file) and word.strip("./"):
            yield Reference(PATH, word, folder)
    for span in spans:
        # A name such as `app/[id]/+page.ts` or `my notes/计划.md` is known only by its backticks.
        if not is_code and span not in words and re.fullmatch(_ODD_PATH, span):
            yield Reference(PATH, span, folder)
        for kind, pattern in _COMMANDS.items():
            names = re.findall(pattern, span, re.ASCII)
            yield from (Reference(kind, name.rstrip(".:")) for name in names)
        symbol = not is_code and re.fullmatch(_SYMBOL, span, re.ASCII)
        if symbol and (symbol[2] or not re.search(r"\.[a-z]{1,4}$", span)):
            for word in re.findall(r"[A-Za-z_]\w{2,}", symbol[1]):
                if symbol[2] or not (word.isalpha() and word.islower()):
                    yield Reference(NAME, word)
