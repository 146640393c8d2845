"""Split a Markdown file of instructions into its frontmatter and its sections."""

import re
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from gitmem.cards.fields import MAX_TEXT
from gitmem.cards.globs import split
from gitmem.errors import GitmemError
from gitmem.render.rules import MOVED_PREFIX
from gitmem.stale.rule_files import WRITTEN_BY_TOOLS

_PART_LENGTH = 2_000  # In characters: about a third of what may load with one file.
_ONE_LINE = 500
_GOTCHAS = (
    r"(?i)\b(?:gotchas?|pitfalls?|caveats?|foot-?guns?|traps?|quirks?|sharp edges|lessons|learnings"
    r"|known (?:issues|problems)|common (?:mistakes|errors|bugs)|watch out)\b|坑|陷阱|注意事[项項]"
)
_FILE_NAME = r"(?i)`?(?:claude|agents|gemini)(?:\.local)?\.md`?|"  # As a heading, it says nothing.
_MOVED_CARD = rf"(?m)^(?:[-*+] (?:.*\n +(?![-*+ ]))*)?.*{MOVED_PREFIX}\w+ -->[ \t]*$"


class Section(NamedTuple):
    headings: tuple[str, ...]  # The outermost first.
    text: str
    line: int  # From 1.
    last_line: int = 0  # Only for an item of a list of gotchas, which is a section by itself.

    def worded(self) -> str:
        """The text under all of its headings, as in "Python > Habits to avoid:"."""
        trail = " > ".join(heading.rstrip(":：") for heading in self.headings)
        if not (trail and self.text):
            return trail or self.text
        if self.last_line:
            return f"{trail}: {self.text}"
        # A few short items, or one line of prose, go on the headings' line, which a search shows.
        if len(self.text) <= _ONE_LINE and re.fullmatch(r"(?:[-*+] .*+\n?)+|[^\W\d].*", self.text):
            items = re.sub(r"(?m)^[-*+] +", "", self.text).split("\n")
            return f"{trail}: {' • '.join(items)}"
        return f"{trail}:\n\n{self.text}"


class Document(NamedTuple):
    fields: dict[str, list[str]]  # The frontmatter, with keys in lower case.
    body: str  # With as many lines as the file had.


def read_document(text: str, name: str) -> Document:
    """Frontmatter is read by line: Cursor writes `globs: *.ts`, which is not YAML."""
    if marker := re.search(r"(?m)^(?:<{7}|>{7}) ", text):
        line = text.count("\n", 0, marker.start()) + 1
        raise GitmemError(f"{name}:{line}: merge conflict markers", "Keep one side.")
    text = re.sub(WRITTEN_BY_TOOLS, lambda found: "\n" * found[0].count("\n"), text)
    # A comment stays in its place, or a heading left with nothing under it would be a rule.
    text = re.sub(_MOVED_CARD, lambda found: "<!-- -->" + "\n" * found[0].count("\n"), text)
    front = re.match(r"(?s)\s*---[ \t]*\n(.*?)(?<=\n)---[ \t]*(?:\n|\Z)", text)
    if not front or not re.match(r"(?:\s*#.*\n)*\s*(?:[\w-]+ *:|\Z)", front[1]):
        return Document({}, text)
    fields: dict[str, list[str]] = {}
    values: list[str] = []
    folded = re.sub(
        r"(?<=: )[>|][-+]?((?:\n[ \t]+.*)+)", lambda m: " ".join(m[1].split()), front[1]
    )
    for row in folded.split("\n"):
        if entry := re.match(r"\s*(?:([\w-]+) *:(?!\S*/)|-(?= ))(.*)", row):
            values = fields.setdefault(entry[1].lower(), []) if entry[1] else values
            values += _values(entry[2].strip())
        elif (values == [] and row.strip().startswith(("[", '"', "'"))) or row.strip()[-1:] in (
            '"',
            "'",
            ",",
            "]",
        ):
            values += _values("[" + row.strip().strip("[],") + "]")
    return Document(fields, "\n" * front[0].count("\n") + text[front.end() :])


def _values(written: str) -> list[str]:
    written = re.sub(r"(?:^|\s)#\s.*", "", written).strip()
    if written.startswith("[") and (written.endswith("]") or written == "["):
        items = split(written.removeprefix("[").removesuffix("]"))
        return [item.strip("\"'").replace("\\\\", "\\") for item in items]
    return [written.strip("\"'").replace("\\\\", "\\")] if written else []


def _parse(body: str) -> list[SyntaxTreeNode]:
    return SyntaxTreeNode(MarkdownIt().enable("table").parse(body)).children


def sections(body: str, stays_whole: Callable[[Section], bool] = lambda _: True) -> list[Section]:
    """What stands under each heading, in order and as written. A long section comes in parts.

    A list of gotchas comes item by item, unless its section `stays_whole`.
    """
    rows, nodes, found = body.split("\n"), _parse(body), list[Section]()
    trail: dict[str, str] = {}  # The headings in force, by their tags from h1 to h6.
    starts = [at for at, node in enumerate(nodes) if at == 0 or node.type == "heading"]
    for start, end in pairwise([*starts, len(nodes)]):
        first, after = nodes[start], nodes[end] if end < len(nodes) else None
        if is_heading := first.type == "heading":
            trail = {tag: words for tag, words in trail.items() if tag < first.tag}
            trail[first.tag] = " ".join(first.children[0].content.split())
        headings = tuple(words for words in trail.values() if not re.fullmatch(_FILE_NAME, words))
        blocks = nodes[start + is_heading : end]
        above = rows[: _row(after) if after else None]
        whole = [Section(headings, text, _row(first) + 1) for text in _parts(blocks, above)]
        # With nothing under it, "## Never print in handlers" is a rule itself.
        if headings and not (blocks or (after and after.tag > first.tag)):
            found.append(Section(headings, "", _row(first) + 1))
        elif any(re.search(_GOTCHAS, h) for h in headings) and not any(map(stays_whole, whole)):
            found += _by_item(headings, blocks, above) or whole
        else:
            found += whole
    return found


def _by_item(
    headings: tuple[str, ...], blocks: list[SyntaxTreeNode], rows: list[str]
) -> list[Section]:
    """Each item of the lists, and then what else there is. Nothing if there is no list."""
    items, rest, lead = list[Section](), rows.copy(), list[SyntaxTreeNode]()
    for block in blocks:
        if block.type.endswith("_list") and len(block.children) > 1:
            # "Never do this on Windows:" is part of what each item says.
            words = tuple(" ".join(node.children[0].content.split()) for node in lead)
            for item in block.children:
                top, end = item.map or (0, 0)
                marker = re.match(r"\s*\S+ *", rows[top])
                written = "\n".join(rows[top:end]).rstrip()
                indent = marker.end() if marker else 0
                text = re.sub(rf"\n {{1,{indent}}}", "\n", written[indent:]).strip()
                last = top + written.count("\n") + 1
                items += [Section((*headings, *words), text, top + 1, last)] if text else []
            for top, end in (node.map for node in (*lead, block) if node.map):
                rest[top:end] = [""] * (end - top)
        said = block.children[0].content if block.type == "paragraph" else ""
        lead = [block] if said.rstrip("*_ ").endswith((":", "：")) else []
    others = _parts(blocks, rest) if items else []
    return [*items, *(Section(headings, text, _row(blocks[0]) + 1) for text in others)]


def _parts(blocks: list[SyntaxTreeNode], rows: list[str]) -> list[str]:
    """Cut between blocks, or between a long list's items, repeating the words that lead in."""
    parts, lead = [""], ""
    bounds = pairwise([*map(_row, blocks), len(rows)])
    for block, (start, end) in zip(blocks, bounds, strict=True):
        text = "\n".join(rows[start:end]) + "\n"
        text = re.sub(r"(?s)<!--.*?-->\n*", "", text) if block.type == "html_block" else text
        if not re.search(r"\w", re.sub(r"(?m)^@\S+$", "", text)) and block.type != "fence":
            continue  # A rule across the page, a comment, or an import of another file.
        pieces = [text]
        if block.type.endswith("_list") and len(text) > _PART_LENGTH:
            cuts = pairwise([*map(_row, block.children), end])
            pieces = ["\n".join(rows[top:bottom]) + "\n" for top, bottom in cuts]
        is_paragraph = block.type == "paragraph"
        lead = "" if is_paragraph and not lead.rstrip("*_ \n").endswith((":", "：")) else lead
        for piece in pieces:
            limit = MAX_TEXT - _PART_LENGTH // 4 if block.type == "fence" else _PART_LENGTH
            if len(parts[-1] + piece) > limit and parts[-1] != lead:
                parts[-1:] = [parts[-1].removesuffix(lead), lead]
            parts[-1] += piece
        lead = text if is_paragraph else ""
    return [part.rstrip() for part in parts if part.strip()]


def _row(node: SyntaxTreeNode) -> int:
    return node.map[0] if node.map else 0
