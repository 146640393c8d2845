"""The instructions that people write for their agents, and the code that those mention."""

import os
import posixpath
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple

from gitmem.code.paths import is_fixture, is_vendored
from gitmem.errors import GitmemError
from gitmem.files import follow_links, read_inside
from gitmem.git.checkout import Checkout, Staged
from gitmem.git.repo import decode
from gitmem.git.staging import tracked
from gitmem.render.rules import BLOCK_END, BLOCK_START

MAX_BYTES = 1_000_000
FORMS = {
    "claude": r"(?:^|/)CLAUDE(?:\.local)?\.md$",
    "rules": r"(?:^|/)\.claude/rules/.*\.md$",
    "agents": r"(?:^|/)AGENTS(?:\.override)?\.md$",
    "gemini": r"(?:^|/)GEMINI\.md$",
    "cursor": r"(?:^|/)\.cursor(?:/rules/.*\.mdc?|rules)$",
    "copilot": r"^\.github/(?:copilot-instructions|instructions/.*\.instructions)\.md$",
}
# These are looked for on disk too, since people often have git ignore them.
USUAL_PLACES = (
    *("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md"),
    *(".claude/CLAUDE.md", ".claude/rules", ".cursor/rules", ".cursorrules"),
)
_HINTS = ("CLAUDE", "AGENTS", "GEMINI", "rules", "instructions")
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


def form_of(name: str) -> str:
    """Which of `FORMS` a file is; empty if none."""
    likely = any(hint in name for hint in _HINTS)  # Spares a hook the patterns.
    return next((form for form in FORMS if likely and re.search(FORMS[form], name)), "")


def is_ours(name: str) -> bool:
    """Whether gitmem wrote it, as a rule or an export."""
    return "/rules/gitmem" in name or "/instructions/gitmem" in name


def usual_files(root: str) -> list[str]:
    """The files at or under `USUAL_PLACES`, whether git ignores them or not."""
    places = [os.path.join(root, place) for place in USUAL_PLACES]
    walked = (step for place in places if not os.path.islink(place) for step in os.walk(place))
    walked = (step for step in walked if not is_ours(step[0][len(root) :]))  # Often 200 files.
    files = [os.path.join(folder, name) for folder, _, names in walked for name in names]
    names = (file[len(root) + 1 :] for file in (*filter(os.path.isfile, places), *files))
    return [name.replace(os.sep, "/") for name in names if not is_ours(name.replace(os.sep, "/"))]


def read_rule_files(checkout: Checkout, dirty: Collection[str]) -> dict[str, str]:
    """The text of each, and of the Markdown that they `@`-import. A link counts as its target."""
    root, known, texts = checkout.repo.root, set(tracked(checkout.repo)), {}
    names = (name for name in (*known, *dirty) if name.endswith((".md", ".mdc", "rules")))
    pending = [
        name
        for name in sorted({*names, *usual_files(root)})
        if form_of(name) and not (is_ours(name) or is_fixture(name) or is_vendored(name))
    ]
    for name in pending:
        with suppress(GitmemError, OSError):  # Too large, or a link that leads out.
            if (real := follow_links(root, name)) in texts:
                continue
            if isinstance(checkout, Staged) and real in known and real in dirty:
                checkout.expect([real])
                texts[real] = checkout.read(real) or ""
            else:
                texts[real] = decode(read_inside(root, real, MAX_BYTES) or b"")
            for target in re.findall(r"@(?<!\S@)(\S+\.md)\b", texts[real]):
                path = posixpath.normpath(posixpath.join(posixpath.dirname(name), target))
                if path in known:
                    pending.append(path)
    return texts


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
            yield from ((number, reference) for reference in found)


def _in_line(line: str, folder: str, *, is_code: bool) -> Iterator[Reference]:
    spans = [line] if is_code else re.findall(r"`([^`]+)`", line)
    # In sample code, a quoted path is made up unless it is imported.
    is_sample = is_code and not re.search(r"\b(?:import|from|require|include)\b", line)
    said = re.sub(r"'[^']*'|\"[^\"]*\"", "", line) if is_sample else line
    words = [word.rstrip(".") for word in re.findall(_PATH, said, re.ASCII)]
    for word in (w for w in words if not any(other.endswith(f"/{w}") for other in words)):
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
