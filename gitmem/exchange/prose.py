"""Split a Markdown file of instructions into its frontmatter and its separate rules."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from gitmem.errors import GitmemError

BLOCK_START, BLOCK_END = "<!-- gitmem:start -->", "<!-- gitmem:end -->"
# Under such a heading, a rule read alone would say the opposite, or lose its condition.
_GOVERNS = (
    r"(?i)\W*(?:don['’]?ts?|do not|never|avoid|when|if|before|after|only|anti-?patterns?|forbidden"
    r"|bad|wrong|what not)\b|.*(?:不要|禁止|避免|时$|時$)"
)
_MAX_EXAMPLE = 1_000


class Passage(NamedTuple):
    text: str
    example: str
    heading: str
    line: int  # From 1.


class Document(NamedTuple):
    fields: dict[str, list[str]]  # The frontmatter, with keys in lower case.
    body: str  # With as many lines as the file had.


def read_document(text: str, name: str) -> Document:
    """Frontmatter is read by line: Cursor writes `globs: *.ts`, which is not YAML."""
    if marker := re.search(r"(?m)^(?:<{7}|>{7}) ", text):
        line = text.count("\n", 0, marker.start()) + 1
        raise GitmemError(f"{name}:{line}: merge conflict markers", "Keep one side.")
    text = _blanked(rf"(?s){BLOCK_START}.*?{BLOCK_END}", text)
    front = re.match(r"(?s)\s*---[ \t]*\n(.*?)(?<=\n)---[ \t]*(?:\n|\Z)", text)
    if not front or not re.match(r"(?:\s*#.*\n)*\s*(?:[\w-]+ *:|\Z)", front[1]):
        return Document({}, text)
    fields: dict[str, list[str]] = {}
    values: list[str] = []
    for row in front[1].split("\n"):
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
    from gitmem.cards.globs import split

    written = re.sub(r"(?:^|\s)#\s.*", "", written).strip()
    if written.startswith("[") and (written.endswith("]") or written == "["):
        items = split(written.removeprefix("[").removesuffix("]"))
        return [item.strip("\"'").replace("\\\\", "\\") for item in items]
    return [written.strip("\"'").replace("\\\\", "\\")] if written else []


def passages(body: str) -> list[Passage]:
    """Each paragraph and each item of a list, with the words that lead into it."""
    found: list[Passage] = []
    heading = lead = ""
    tree = SyntaxTreeNode(MarkdownIt().enable("table").parse(_blanked(r"(?s)<!--.*?-->", body)))

    def note(text: str, node: SyntaxTreeNode, example: str = "") -> None:
        governing = f"{heading.rstrip(':：')}:" * bool(re.match(_GOVERNS, heading))
        whole = " ".join(f"{governing} {text}".split())
        found.append(Passage(whole, example[:_MAX_EXAMPLE], heading, (node.map or (0,))[0] + 1))

    for node in tree.children:
        follows_lead, lead = lead, ""
        if node.type == "heading":
            heading = _words(node)
        elif node.type == "bullet_list":
            found[:] = found[:-1] if follows_lead else found
            for item in node.children:
                note(f"{follows_lead} {_words(item)}", item, _code(item))
        elif node.type == "ordered_list":  # Steps belong together.
            found[:] = found[:-1] if follows_lead else found
            steps = (f"{number}. {_words(item)}" for number, item in enumerate(node.children, 1))
            note(
                f"{follows_lead or (heading and heading + ':')} {' '.join(steps)}",
                node,
                _code(node),
            )
        elif node.type in ("fence", "code_block"):
            if found and found[-1].heading == heading:
                example = f"{found[-1].example}\n{_code(node)}".strip()
                found[-1] = found[-1]._replace(example=example[:_MAX_EXAMPLE])
            elif heading:
                note(f"{heading}:", node, _code(node))
        elif node.type == "table":
            for row, text in _rows(node):
                note(text, row)
        elif words := _words(node):
            note(words, node)
            lead = words if words.rstrip("*_").endswith((":", "：")) else ""
    return [one for one in found if re.search(r"\w", re.sub(r"(?<!\S)@\S+", "", one.text))]


def _words(node: SyntaxTreeNode) -> str:
    parts = [" ".join(one.content.split()) for one in node.walk() if one.type == "inline"]
    ends = (".", ":", ";", "!", "?", "。", "：", "；")
    return " ".join(p if p.endswith(ends) or p is parts[-1] else f"{p};" for p in parts if p)


def _code(node: SyntaxTreeNode) -> str:
    return "".join(
        one.content for one in node.walk() if one.type in ("fence", "code_block")
    ).strip()


def _rows(table: SyntaxTreeNode) -> Iterator[tuple[SyntaxTreeNode, str]]:
    head, *rows = (node for node in table.walk() if node.type == "tr")
    for row in rows:
        cells = zip(map(_words, head.children), map(_words, row.children), strict=False)
        yield row, "; ".join(f"{label}: {cell}" for label, cell in cells if cell)


def _blanked(pattern: str, text: str) -> str:
    return re.sub(pattern, lambda found: "\n" * found[0].count("\n"), text)
