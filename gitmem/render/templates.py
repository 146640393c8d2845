"""Find templates: gitmem's own, and a team's replacements for the two that make rules."""

from __future__ import annotations

import os
import zlib
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import gitmem
from gitmem.cards.card import Review, short_id
from gitmem.errors import GitmemError
from gitmem.files import as_utf8, read_inside
from gitmem.index.entry import Entry
from gitmem.render.markdown import defuse_imports, inert, inert_block, inert_example, list_item
from gitmem.settings import TEMPLATES_FOLDER

if TYPE_CHECKING:
    from jinja2 import Template

    from gitmem.render.sandbox import SafeTemplate

MAX_TEMPLATE_BYTES = 10_000
CARD, RULE = "card.md.j2", "rule.md.j2"


def shipped_path(name: str) -> str:
    """A path in `templates/`, which lies in the package once installed and beside it in a clone."""
    package = os.path.dirname(gitmem.__file__)
    folders = (os.path.join(place, "templates") for place in (package, os.path.dirname(package)))
    return os.path.join(next(filter(os.path.isdir, folders)), name)


def shipped_text(name: str) -> str:
    with open(shipped_path(name), encoding="utf-8") as file:
        return file.read()


@cache
def shipped(name: str) -> Template:
    """One of gitmem's own templates. An HTML one escapes its variables."""
    from jinja2 import StrictUndefined, Template

    template: Template = Template(
        shipped_text(name), undefined=StrictUndefined, autoescape=".html" in name
    )
    return template


class RuleTemplates:
    """Words cards and rules by a project's own templates, or with no `root` by gitmem's.

    A broken template must not leave a false card being served, so it gives way to gitmem's own.
    """

    def __init__(self, root: str = "") -> None:
        self.complaint = ""
        self._sources: dict[str, str] = {}
        self._compiled: dict[str, SafeTemplate] = {}
        for name in (CARD, RULE) if root else ():
            path = f"{TEMPLATES_FOLDER}/{name}"
            try:
                if data := read_inside(root, path, MAX_TEMPLATE_BYTES):
                    self._sources[name] = as_utf8(data, path)
            except GitmemError as error:
                self.pass_over(name, error)
        self.version = str(zlib.crc32(self._sources.get(CARD, "").encode()))

    def pass_over(self, name: str, error: GitmemError) -> None:
        self.complaint = str(error)
        self._sources.pop(name, None)

    def line(self, entry: Entry) -> str:
        """The card as one item of a list, without its bullet."""
        card = entry.card
        when = inert(card.when).rstrip(".:,。：，")
        lead, _, rest = when.partition(" ")
        fields = {
            **{name: inert_block(getattr(card, name)) for name in ("text", "why")},
            **{name: inert(getattr(card, name)) for name in ("author", "created")},
            "id": inert(short_id(card.id)),
            "kind": card.kind,
            "when": rest if rest and lead.lower() in ("when", "while", "if") else when,
            "example": inert_example(card.example),
            # A condition in words says it already, and a path or text condition is only a probe.
            "requires": [inert(need) for need in card.requires if not when and ":" not in need],
            "tags": [inert(tag) for tag in card.tags],
            "commits": [commit[:10] for commit in card.commits],
            "importance": card.importance,
            "origin": card.origin,
            "unreviewed": entry.review == Review.DRAFT,
        }
        try:
            line = self._render(CARD, card=fields)
        except GitmemError as error:
            self.pass_over(CARD, error)
            line = self._render(CARD, card=fields)
        return list_item(line) if "\n" in card.text + card.why + card.example else line

    def body(self, scope: str, lines: Sequence[str]) -> str:
        """A rule's text. If the team's template fails, the caller starts again without it."""
        text = defuse_imports(self._render(RULE, scope=scope, lines=list(lines)))
        # With no frontmatter before it, a leading `---` would be read as some.
        return ("\n" if text.startswith("---") else "") + text + "\n"

    def _render(self, name: str, **variables: Any) -> str:
        if name not in self._sources:
            return shipped(name).render(variables).strip()
        if name not in self._compiled:
            from gitmem.render.sandbox import SafeTemplate

            self._compiled[name] = SafeTemplate(self._sources[name], f"{TEMPLATES_FOLDER}/{name}")
        return self._compiled[name].render(variables).strip()
