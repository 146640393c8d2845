"""Turn one imported file into cards: rules, a decision record, or another tool's memory."""

import json
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gitmem.admit import is_absent_path
from gitmem.cards import globs
from gitmem.cards.card import Card, birth_id, loaded_tag
from gitmem.cards.fields import MAX_TEXT
from gitmem.cards.scope import scope_of
from gitmem.code.paths import is_doc
from gitmem.errors import GitmemError
from gitmem.exchange.finding import InputFile, main_checkout
from gitmem.exchange.sections import Document, Section, read_document, sections
from gitmem.git.checkout import Checkout
from gitmem.index.claude_mem import observations
from gitmem.text import clip

_EVERYTHING = {"**", "**/*", "*"}
_MEMORY_LINES_LOADED = 200
_DISTINCT_CHARACTERS = 30  # A shorter line may be in a card by chance.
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


class Reading(NamedTuple):
    cards: list[Card]
    notes: list[str]  # What was left out, and why.
    items: Sequence[tuple[str, Section]] = ()  # The gotchas that name files, by their cards' ids.


def read_cards(file: InputFile, checkout: Checkout, kept: Sequence[Card]) -> Reading:
    """`kept` are the earlier cards from it that someone accepted, edited or forgot."""
    cards, notes, items = _read(file, checkout, kept)
    if any(len(card.text) > MAX_TEXT for card in cards):
        notes.append(
            f"a block of over {MAX_TEXT:,} characters can be searched, but is not rendered"
        )
    cards = [
        card._replace(
            kind="reference" if len(card.text) > MAX_TEXT else card.kind,
            origin="import",
            source=file.name,
            position=0 if file.form == "claude-mem" else number,
        )
        for number, card in enumerate(cards, 1)
    ]
    return Reading(cards, [f"{file.name}: {note}." for note in notes], items)


def _read(file: InputFile, checkout: Checkout, kept: Sequence[Card]) -> Reading:
    if file.form == "claude-mem":
        main = main_checkout(checkout.repo)
        return Reading(list(claude_mem_cards(file.path, main, checkout)), [])
    document = read_document(file.read(), file.name)
    if file.form == "adr" or (file.form == "plain" and is_decision_record(document)):
        found = decision_cards(document, file.name, checkout)
        if any(not card.position for card in kept) and not isinstance(found, str):
            found = "its card from an earlier import stands"
        return (
            Reading([], [f"left out, as {found}"]) if isinstance(found, str) else Reading(found, [])
        )
    if file.form == "memory" and "name" in document.fields:
        return Reading([memory_card(document)], [])
    return _rules(file, document, checkout, kept)


def _rules(
    file: InputFile, document: Document, checkout: Checkout, kept: Sequence[Card]
) -> Reading:
    fields, body = document
    written = [glob for key in ("paths", "globs", "applyto") for glob in fields.get(key, ())]
    patterns = [pattern.strip("\"'") for entry in written for pattern in globs.split(entry)]
    always = "".join(fields.get("alwaysapply", ())).lower() == "true" or _EVERYTHING & {*patterns}
    scope = () if always else tuple(_from_root(pattern, file) for pattern in patterns)
    if file.folder and not scope:
        scope = (f"{file.folder}/",)
    absent = [path for path in scope if is_absent_path(path, checkout)]
    notes = [f"its glob {path} names no file here, and was left out" for path in absent]
    paths = tuple(path for path in scope if path not in absent)
    if is_nowhere := bool(absent) and all(path.startswith("!") for path in paths):
        paths, notes = (), [*notes, "no glob is left, so it can be searched but is not rendered"]
    # Cursor and Copilot load such a rule only when its description fits, or it is asked for.
    on_request = bool(fields) and file.form in ("cursor", "copilot") and not (always or patterns)
    if file.form == "memory":  # An entry of the index only points at a file that is read itself.
        body = re.sub(r"(?m)^[-*] \[[^\]]*\]\([^)]*\.md\).*", "", body)
    rest = _without_passages(body, [card for card in kept if not card.position])
    if rest != body:
        notes.append("passages with a card that was accepted, edited or forgotten were left out")
    loaded, ids = tuple(sorted(map(loaded_tag, file.loaded_by))), {card.id for card in kept}
    when = " ".join(fields.get("description", ())) if on_request else ""
    importance = SEARCH_ONLY if on_request or is_nowhere else 3
    cards, items = [], []
    for section in sections(rest, lambda whole: birth_id(whole.worded(), paths) in ids):
        if not section.text and (rest != body or file.form == "memory"):
            continue
        card = Card(section.worded(), "convention", when=when, paths=paths, importance=importance)
        if section.last_line and (named := _files_named(section, file, paths, checkout)):
            # It is to take the place of its lines, so it is told even while the file is loaded.
            card = card._replace(kind="gotcha", paths=named)
            items.append((birth_id(card.text, named), section))
        elif file.form != "memory" or section.line <= _MEMORY_LINES_LOADED:
            card = card._replace(tags=loaded)
        cards.append(card)
    return Reading(cards, notes, items if rest == body else [])  # Or the line numbers are off.


def _without_passages(body: str, kept: Sequence[Card]) -> str:
    """Leave out the lines of these cards. gitmem 0.1 made one of each paragraph or item."""
    held = [_words(text) for card in kept for text in (card.text, card.base.get("text", ""))]

    def is_held(row: str) -> bool:
        words = _words(row)
        is_long = len(words) >= _DISTINCT_CHARACTERS
        return any(words in text if is_long else text.endswith(words) for text in held)

    rows = body.split("\n")
    return "\n".join(row for row in rows if not (re.match(r"[^#]*\w", row) and is_held(row)))


def _words(text: str) -> str:
    return "".join(f" {word}" for word in re.findall(r"\w+", text))


def _files_named(
    item: Section, file: InputFile, scope: Sequence[str], checkout: Checkout
) -> tuple[str, ...]:
    """The files and folders that a gotcha names, by path or by a name that only one file has."""
    covers, found = scope_of(scope, checkout.has).covers, []
    for word in re.findall(r"[\w@.+-]*(?:[./][\w@./+-]*[\w/]|/)", item.worded()):
        name = posixpath.normpath(word).lstrip("/")
        whole = [p for p in (posixpath.join(file.folder, name), name) if checkout.has(p)]
        ends = [] if whole else [path for path in checkout.files if path.endswith(f"/{name}")]
        for path in whole[:1] or (ends if len(ends) == 1 else []):
            # A link to a document says where to read on, not where the gotcha applies.
            if not is_doc(path) and (not scope or covers(checkout.file_at(path) or "")):
                found.append(path if path in checkout.files else f"{path}/")
    return tuple(dict.fromkeys(found))


def _from_root(pattern: str, file: InputFile) -> str:
    sign = "!" if pattern.startswith("!") else ""
    name = pattern.removeprefix("!").removeprefix("./")
    floats = "/" not in name.rstrip("/") and file.form != "copilot"
    if file.folder:
        return f"{sign}{file.folder}/{'**/' if floats else ''}{name.lstrip('/')}"
    return sign + (name if floats or "/" in name else f"/{name}")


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
