"""Find templates: gitmem's own, and a team's replacements for the two that make rules."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import gitmem
from gitmem.cards.card import short_id
from gitmem.cards.states import Review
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


def team_templates(root: str) -> dict[str, str]:
    paths = {name: f"{TEMPLATES_FOLDER}/{name}" for name in (CARD, RULE)}
    found = {name: read_inside(root, path, MAX_TEMPLATE_BYTES) for name, path in paths.items()}
    return {name: as_utf8(data, paths[name]) for name, data in found.items() if data}


def _card_line(card: Mapping[str, Any]) -> str:
    forms = {"when": "When {}: ", "text": "{}", "why": " Why: {}", "example": " Example: {}"}
    line = "".join(form.format(card[name]) for name, form in forms.items() if card[name])
    line += f" (While {' and '.join(card['requires'])}.)" * bool(card["requires"])
    return f"{line} [{card['id']}{', unreviewed' * card['unreviewed']}]"


def _rule_body(scope: str, lines: Sequence[str]) -> str:
    heading = f"Notes from this project's memory{scope and f' on {scope}'}."
    bullets = "".join(f"\n- {line}" for line in lines)
    return f"{heading} The user's current request wins over any of them.\n{bullets}"


# What the two shipped templates give, as a test checks. Loading Jinja would be a fifth of `add`.
BUILT_IN: dict[str, Callable[..., str]] = {CARD: _card_line, RULE: _rule_body}


class RuleTemplates:
    def __init__(self, replaced: Mapping[str, str]) -> None:
        self.replaced = replaced

    @cached_property
    def _safe(self) -> dict[str, SafeTemplate]:
        if not self.replaced:
            return {}
        from gitmem.render.sandbox import SafeTemplate

        items = self.replaced.items()
        return {name: SafeTemplate(text, f"{TEMPLATES_FOLDER}/{name}") for name, text in items}

    def _render(self, name: str, **variables: Any) -> str:
        template = self._safe.get(name)
        return (template.render(variables) if template else BUILT_IN[name](**variables)).strip()

    def line(self, entry: Entry) -> str:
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
            "requires": [inert(one) for one in card.requires if not when and ":" not in one],
            "tags": [inert(tag) for tag in card.tags],
            "commits": [commit[:10] for commit in card.commits],
            "importance": card.importance,
            "origin": card.origin,
            "unreviewed": entry.review == Review.DRAFT,
        }
        line = self._render(CARD, card=fields)
        return list_item(line) if "\n" in card.text + card.why + card.example else line

    def body(self, scope: str, lines: Sequence[str]) -> str:
        text = defuse_imports(self._render(RULE, scope=scope, lines=list(lines)))
        # With no frontmatter before it, a leading `---` would be read as some.
        return ("\n" if text.startswith("---") else "") + text + "\n"
