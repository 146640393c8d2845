"""Turn an architecture decision record, a note of auto memory or one of claude-mem into cards."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from gitmem.cards.card import Card
from gitmem.cards.fields import MAX_TEXT
from gitmem.errors import GitmemError
from gitmem.exchange.sections import Document, sections
from gitmem.git.checkout import Checkout
from gitmem.text import clip

SEARCH_ONLY = 1  # An importance.
_MOST_PATHS = 5
_DECISION = (
    r"(?i)[\W\d]*(?:(?:the |final |our )?decisions?(?: outcome)?|决策|決策|决定|決定)"
    r"\W*?(?:$|[:：(/—-]|and )"
)
_OPTIONS = (
    r"(?i)[\W\d]*(?:(?:considered|rejected|other|discarded) (?:options?|alternatives?|approach)"
    r"|alternatives?\b|options?(?: considered)?$|pros and cons|备选|備選"
    r"|(?:.*[(\[:—–-] *)?(?:rejected|discarded|not chosen)\W*$)"
)
_STATUS = r"(?i)[\W\d]*(?:status|状态|狀態)\W*$"
_NOT_IN_FORCE = (
    r"(?i)superseded|superceded|replaced by|deprecated|rejected|declined|propos|draft|pending"
    r"|not (?:yet )?(?:accepted|approved|adopted)"
    r"|withdrawn|obsolete|abandoned|deferred|on hold|reverted|under review"
    r"|[废廢][弃棄]|[弃棄]用|拒[绝絕]|否[决決]|提[议議]|草[案稿]|取代|替代|[过過][时時]"
)
_ENDED = r"(?:super[sc]eded|deprecated|obsolete|rejected|withdrawn)"
# "Status: …", or a table's column of that name, with the row below it.
_STATUS_LABEL = (
    r"(?im)^(?:\|.*\|)?[^\w\n]*(?:status|状态|狀態)[*_ ]*"
    r"(?:\|(.*\n\|[-:| ]+\n\|.*)|[:：|][^\w\n]*(\w.*))"
)
_BANNER = rf"(?im)^\W*(?:\w+\W+)?(?:this \w+ (?:is|was|has been) )?({_ENDED}\W+by\W+\w.*)"
# "Accepted; replaces the rejected draft" is in force, and "Accepted, later deprecated" is not.
_ENDED_LATER = (
    rf"(?i)(?:{_ENDED}|replaced) by|[,;>→\n]\W*(?:then |now |later )?{_ENDED}\b(?! [a-z]{{3}})"
)


def is_decision_record(document: Document) -> bool:
    headings = [heading for section in sections(document.body) for heading in section.headings]
    return all(
        any(re.match(kind, heading) for heading in headings) for kind in (_DECISION, _OPTIONS)
    )


def decision_cards(document: Document, path: str, checkout: Checkout) -> list[Card] | str:
    """The sections of its decision, at the files that they name; or why it gives no card."""
    found = sections(document.body)

    def under(heading: str) -> list[str]:
        return [
            section.text for section in found if any(re.match(heading, h) for h in section.headings)
        ]

    title = re.search(r"(?m)^#+ +(?:ADR)?[\s\d.:—–-]*(.+)", document.body)
    name = "".join(document.fields.get("title", ())) or (title[1].strip() if title else "")
    # Further down, a status would be that of an option or an example.
    opening = re.sub("~~.*?~~", "", "\n".join(section.text for section in found[:2]))
    preamble = "".join(section.text for section in found[:1] if len(section.headings) < 2)
    successors = (key for key, values in document.fields.items() if {*values} - {"", "null", "~"})
    stated = [
        # A record that has ended is often marked so, and its old status left as it was.
        *re.findall(rf"(?i)(?:^|/)({_ENDED})/", path),
        *re.findall(rf"(?i)[(\[]({_ENDED})(?: by [^])]*)?[])]", name),
        *re.findall(_BANNER, preamble),
        *(key for key in successors if re.fullmatch(f"{_ENDED}[-_]?by", key)),
        *document.fields.get("status", ()),
        *under(_STATUS),
        *map("".join, re.findall(_STATUS_LABEL, opening)),
    ]
    status = next(filter(None, (re.sub("~~.*?~~", "", text) for text in stated)), "")
    is_accepted = re.match(r"(?i)[*_\s✅-]*(?:accepted|approved|implemented|adopted)", status)
    if re.search(_ENDED_LATER if is_accepted else _NOT_IN_FORCE, status):
        return f'its status is "{clip(status, 60)}"'
    parts = []
    for section in found:
        at = next((n for n, h in enumerate(section.headings) if re.match(_DECISION, h)), None)
        if (
            at is not None
            and section.text
            and not any(re.match(_OPTIONS, h) for h in section.headings)
        ):
            said = section.headings[at].partition(":")[2].strip()  # As in "Decision: one queue".
            headings = tuple(filter(None, (name, said, *section.headings[at + 1 :])))
            parts.append(section._replace(headings=headings))
    paths = _existing(re.findall(r"`([^`\s]*[./][^`\s]*)`", document.body), checkout)
    context = "".join(under(r"(?i)[\W\d]*(?:context|背景)")[:1]).partition("\n\n")[0]
    card = Card("", "decision", paths=paths, tags=("adr",), importance=3 if paths else SEARCH_ONLY)
    return [
        card._replace(text=part.worded(), why="" if number else clip(context, 300))
        for number, part in enumerate(parts)
    ] or "it has no section headed Decision"


def memory_card(document: Document) -> Card:
    """Auto memory keeps one fact in a file, with its reason and when it applies."""
    labels = r"(?im)^\W*(why|how to apply):\**\s*"
    text, *rest = re.split(labels, re.sub(r"\[\[([^\]]*)\]\]", r"\1", document.body))
    parts = {label.lower(): said.strip() for label, said in zip(rest[::2], rest[1::2], strict=True)}
    text = f"{text.strip()} {parts.get('how to apply', '')}".strip()
    text = text or " ".join(document.fields.get("description", ()))
    sort = "".join(document.fields.get("type", ()))
    kind = "overview" if sort == "project" else "convention"
    return Card(text, kind, why=parts.get("why", ""), tags=(sort,) if sort else ())


def claude_mem_cards(file: Path, main_checkout: Path, checkout: Checkout) -> Iterator[Card]:
    """Its decisions and gotchas. The rest is a log of work done, or is marked as sensitive."""
    from gitmem.index.claude_mem import observations

    def listed(row: dict[str, Any], column: str) -> list[str]:
        try:
            return [str(item) for item in json.loads(row.get(column) or "[]")]
        except (ValueError, TypeError):
            raise GitmemError(f"{file.name}: row {row['id']}: {column} is not a list") from None

    for row in observations(file, main_checkout.name):
        kind = "decision" if row["type"] == "decision" else "gotcha"
        is_lasting = kind == "decision" or "gotcha" in listed(row, "concepts")
        if is_lasting and row["type"] not in ("sensitive", "security_alert"):
            files = listed(row, "files_modified") or listed(row, "files_read")
            paths = _existing((f.removeprefix(str(main_checkout)) for f in files), checkout)
            head = ": ".join(filter(None, (row.get("title"), row.get("subtitle"))))
            facts = [f"- {fact}" for fact in listed(row, "facts")]
            story = row.get("narrative") or row.get("text") or ""
            text = "\n".join([head, *(facts or [story])]).strip()
            why = clip(story, MAX_TEXT // 8) if facts else ""
            yield Card(text, kind, why, paths=paths, importance=3 if paths else SEARCH_ONLY)


def _existing(named: Iterable[str], checkout: Checkout) -> tuple[str, ...]:
    names = (name.strip("/") for name in named)
    return tuple(dict.fromkeys(name for name in names if name and checkout.has(name)))[:_MOST_PATHS]
