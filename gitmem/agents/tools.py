"""What each MCP tool does. A docstring here is the tool's description, which the model reads.

Every change is a draft. Nothing here accepts a card or reaches a remote.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any, Literal

from gitmem.admit import anchor_at, from_root, typed_card
from gitmem.agents.conversation import REQUEST_WINS, card_line, fitting, placed_line, safe
from gitmem.agents.session import load_handover
from gitmem.cards.card import Card, Review, Tier, Trust, short_id
from gitmem.cards.fields import from_fields, to_fields
from gitmem.cards.secrets import commanded, redact
from gitmem.checks.outcomes import note
from gitmem.checks.scan import NO_CODE_HERE, scan
from gitmem.distill.own_agent import exchange
from gitmem.errors import GitmemError
from gitmem.index.entry import Entry
from gitmem.index.provenance import trusted_commits
from gitmem.index.said import Kind as SaidKind
from gitmem.ops import lookup
from gitmem.ops.add import add, contradicted, proven
from gitmem.ops.confirm import confirm
from gitmem.ops.edit import edit_fields, forget
from gitmem.ops.patterns import dismiss as dismiss_match
from gitmem.ops.patterns import prove_drafts
from gitmem.project import Project
from gitmem.search.cards import Filters, search, search_commits
from gitmem.search.importance import OPENED, Importance, record_use
from gitmem.text import count, tokens, visible

BlockName = Literal["project", "learnings", "decisions"]
Kind = Literal["decision", "constraint", "gotcha", "convention", "procedure", "overview"]
TierName = Literal["project", "personal", "session"]
# Core memory's blocks share 2,000 tokens. Each has its kinds, the first being the default.
BLOCKS = {
    "project": (("overview", "convention", "procedure"), 600),
    "learnings": (("gotcha", "constraint", "coupling"), 700),
    "decisions": (("decision",), 550),
}
_WEAKEST_NAMED = 5
_RECALL_TOKENS = 1_900
_HIT_CHARACTERS = 200
_PAGE_CHARACTERS = 20_000
_MOST_HITS = 30
_MOST_MATCHES = 60
_MATCHES_OF_A_LESSON = 8
_MOST_COMMITS = 5
_COMMIT_CHARACTERS = 400


def memory_status(project: Project) -> str:
    """Count this project's memory cards, list those in doubt, and say where work left off."""
    withheld = project.index.doubted()
    withheld.sort(key=lambda entry: (entry.review != Review.ACCEPTED, -entry.card.importance))
    status = {
        "branch": project.status.branch,
        **project.index.tally()._asdict(),
        "open_matches": scan(project).total,
        "withheld": {short_id(entry.id): entry.reason for entry in withheld[:10]},
        "last_session": load_handover(project.repo, project.status.branch),
    }
    return json.dumps(status, ensure_ascii=False)


def memory_recall(project: Project, path: str = "", block: BlockName | None = None) -> str:
    """Read the core memory (blocks: project, learnings, decisions), or the cards for one file or
    folder, named from the repository's root. Only cards that still hold are given."""
    if not path:
        return _core_memory(project, block)
    where = Filters(path=from_root(path, project.repo.root))
    entries = [e for e in project.index.live() if e.paths and e.is_renderable and where.allow(e)]
    entries.sort(key=Importance(project.repo).of, reverse=True)
    lines = [card_line(entry) + _places(entry) for entry in entries]
    kept = [lines[at] for at in fitting(lines, _RECALL_TOKENS)]
    if not lines:
        return "No card concerns it."
    heading = f"Notes on {safe(path)}. {REQUEST_WINS}"
    return "\n".join([heading, *kept, *_more(len(lines) - len(kept))])


def memory_search(
    project: Project,
    query: str = "",
    ids: list[str] | None = None,
    path: str = "",
    kind: str = "",
    limit: int = 8,
    offset: int = 0,
) -> str:
    """Search the cards, archived documents and commit messages. `query` gives short hits; then pass
    the `ids` of the cards you need, to read them in full. `offset` continues a long document."""
    if ids:
        entries = project.index.find_all(ids[:_MOST_HITS])
        record_use(project.repo, (entry.id for entry in entries if entry.live), OPENED)
        return "\n\n".join(
            _in_full(entry, max(offset, 0), _PAGE_CHARACTERS // len(entries)) for entry in entries
        )
    filters = Filters([kind] if kind else [], path=from_root(path, project.repo.root))
    notes: list[str] = []
    hits = search(project, query, filters, limit=min(max(limit, 1), _MOST_HITS), warn=notes.append)
    lines = [card_line(hit.entry, _HIT_CHARACTERS) + _places(hit.entry) for hit in hits]
    if not kind:
        commits = search_commits(project, query, filters, limit=3 * _MOST_COMMITS, least=0.4)
        lines += _commit_lines(project, {hit.commit: (hit.date, hit.message) for hit in commits})
    return "\n".join([*(lines or ["Nothing matches."]), *notes])


def memory_why(project: Project, place: str) -> str:
    """Find the cards and commits behind a file or some of its lines (PATH or PATH:FIRST-LAST). Use
    it before you remove or simplify code whose purpose is not clear."""
    entries, commits = lookup.why(project, place)
    lines = [card_line(entry) + _places(entry) for entry in entries if entry.live]
    lines = [lines[at] for at in fitting(lines, _RECALL_TOKENS)]
    lines += _commit_lines(project, {c.id: (c.date, c.message) for c in commits})
    return "\n".join(lines) or "No card or commit concerns it."


def memory_update(
    project: Project,
    text: str = "",
    anchors: list[str] | None = None,
    paths: list[str] | None = None,
    why: str = "",
    when: str = "",
    kind: Kind | None = None,
    block: BlockName | None = None,
    requires: list[str] | None = None,
    importance: int | None = None,
    id: str = "",
    supersedes: list[str] | None = None,
    tier: TierName = "project",
    check: dict[str, Any] | None = None,
    trigger: str = "",
    commits: list[str] | None = None,
) -> str:
    """Add one lasting lesson that the code does not show, in a sentence or two that stand alone.
    Give `anchors` (PATH:FIRST-LAST) so that it is shown at that file and withheld once the code
    changes, or else `paths`; with neither it costs every conversation. `when` is its condition in
    words, `requires` one to check ("urllib3<2"), `importance` 1 to 5. Give `id` to revise a card,
    or `supersedes` to replace some. The tier `personal` is for this user's own preferences, and
    `session` for where work left off. `check`, `trigger` and `commits` are as in memory_prove."""
    given: dict[str, Any] = {"text": text, "why": why, "when": when, "paths": paths}
    given |= {"kind": kind or (block and BLOCKS[block][0][0]), "supersedes": supersedes}
    given |= {"check": check, "trigger": trigger, "commits": commits, "requires": requires}
    fields: dict[str, Any] = {name: value for name, value in given.items() if value}
    fields |= {"importance": importance} if importance is not None else {}
    if id:
        return _revise(project, _own(project, id), fields, anchors or [])
    fields |= {"origin": "agent", "anchors": anchors}
    if tier != "session":
        replaced = tuple(_own(project, older).id for older in supersedes or ())
        _check_room(project, typed_card(fields, project.checkout), replaced)
    return _stored(project, add(project, [fields], Tier(tier)).ids[0])


def memory_prove(project: Project, drafts: list[dict[str, Any]]) -> str:
    """Try drafts of patterns before memory_update; nothing is stored. A draft has `text`, `paths`
    (wherever the mistake could recur), `commits` (the fix, if it is committed), and a `check`, a
    `trigger` or both. A `check` matches the mistake: {"match": RE2 regex, "unless": regex,
    "within": "line"|"call"|"function"|"file"}, or ast-grep's {"language", "rule", "constraints"},
    or a shell command to stop, {"command": regex, "unless": regex}. A `trigger` is a regex for
    added lines that do this kind of work. Read each match in today's code: it may be that bug."""
    lines = []
    for number, proof in enumerate(prove_drafts(project, drafts), 1):
        lines += [f"Draft {number}: {proof.verdict}.", *(f"  {safe(s)}" for s in proof.lines())]
    return "\n".join(lines) or "Give at least one draft."


def memory_scan(project: Project, id: str = "", dismiss: str = "", why: str = "") -> str:
    """List the lines in today's code that match a past mistake, or only those of the card `id`.
    To mark one harmless, having read it, give `dismiss` (PATH:LINE) and `why`."""
    if dismiss:
        entry = dismiss_match(project, dismiss, why, id)
        return f"Dismissed {safe(dismiss)}, as an edit of {short_id(entry.id)}."
    result = scan(project, [project.index.find(id).id] if id else None)
    lines, room = [], _MOST_MATCHES
    for lesson in result.lessons:
        if shown := lesson.matches[: room if id else min(room, _MATCHES_OF_A_LESSON)]:
            lines.append(f"{card_line(lesson.entry)} {safe(lesson.fix)}".strip())
            lines += [f"  {safe(f'{m.place}: {m.code}', 300)}" for m in shown]
            note(project, SaidKind.FOUND, ((lesson.entry.card, match) for match in shown))
            room -= len(shown)
    if more := result.total - (_MOST_MATCHES - room):
        lines.append(f"({more} more: give a card's id, or run `git mem scan`.)")
    for card, cause in result.faults.items():
        lines.append(f"The check of {short_id(card)} could not run: {safe(cause)}.")
    return "\n".join(lines) or (NO_CODE_HERE if project.on_memory_branch else "No open match.")


def memory_archive(
    project: Project,
    title: str,
    content: str,
    tags: list[str] | None = None,
    tier: TierName = "project",
) -> str:
    """Keep a whole specification or note. memory_search finds it; it never loads unasked."""
    fields = {"text": f"{title}\n\n{content}", "kind": "reference", "origin": "agent", "tags": tags}
    return _stored(project, add(project, [fields], Tier(tier)).ids[0])


def memory_confirm(project: Project, id: str, anchors: list[str] | None = None) -> str:
    """Say that a withheld card is still true, having read the code. `anchors` (PATH:FIRST-LAST)
    show where, if its evidence has moved."""
    entry = _own(project, id)
    places = [anchor_at(place, project.checkout) for place in anchors or ()]
    [(_, lost)] = confirm(project, [entry.id], places)
    names = safe(", ".join(f"`{name}`" for name in lost))
    warning = f" It names {names}, which the code no longer has. Unless that is meant, reword it."
    return _stored(project, entry.id) + (warning if lost else "")


def memory_forget(project: Project, id: str, reason: str) -> str:
    """Retire a card that is wrong or no longer true. The user can undo it."""
    entry = _own(project, id, any_trust=True)
    forget(project, [entry.id], reason)
    return f"Retired {short_id(entry.id)} in this clone."


def memory_distill(
    project: Project,
    source: Literal["commits", "conversations", "recheck"] = "commits",
    answers: list[dict[str, Any]] | None = None,
    aim: list[str] | None = None,
) -> str:
    """Learn from past fixes or queued conversations, or recheck cards in doubt, when the user asks
    for it. `aim` narrows it to paths or commits. Call it for a packet of work, then with the
    `answers` that the packet describes. Three packets are enough for one sitting."""
    return exchange(project, source, answers, aim or [])


TOOLS = (
    *(memory_status, memory_recall, memory_search, memory_why, memory_update),
    *(memory_archive, memory_confirm, memory_forget, memory_distill, memory_prove, memory_scan),
)


def _own(project: Project, typed: str, *, any_trust: bool = False) -> Entry:
    """An edit would make a stranger's card trusted, or change one that every project loads."""
    entry = project.index.find(typed)
    if entry.tier == "user" or not (any_trust or entry.trust == Trust.TRUSTED):
        raise GitmemError(f"only the user can change card {short_id(entry.id)}")
    return entry


def _revise(project: Project, entry: Entry, fields: dict[str, Any], anchors: list[str]) -> str:
    edited = from_fields(to_fields(entry.card) | fields, entry.id)
    if len(edited.text + edited.why) > len(entry.card.text + entry.card.why):
        _check_room(project, edited, (entry.id,))
    if edited.has_pattern and fields.keys() & {"check", "trigger", "paths"}:
        reworked = edited._replace(paths=edited.paths or entry.paths, origin="agent")
        [edited] = proven(project, [reworked], entry.tier)
        fields |= {"commits": list(edited.commits)}
    places = [anchor_at(place, project.checkout) for place in anchors]
    edit_fields(project, entry.id, fields, anchors=places)
    return _stored(project, entry.id)


def _stored(project: Project, card_id: str) -> str:
    entry = project.index.find(card_id)
    standing = "a draft for the user to review" if entry.pending else f"a {entry.tier} card"
    state = f"It applies to {', '.join(entry.paths) or 'every file'}."
    if not entry.live:
        state = f"It is withheld: {entry.reason}."
    elif entry.finding.places:
        state += f" Its evidence is at {_lines(entry)}."
    if entry.card.check and (matches := scan(project, [entry.id]).total):
        state += f" Its check matches {count(matches, 'line')} today: read each with memory_scan."
    clashes = [
        f' It may contradict {short_id(other.id)}, "{safe(other.card.text)}": supersede or forget '
        "the one that is wrong."
        for _, other in contradicted(project, [entry.id])[:3]
    ]
    clashes += [
        f" {short_id(other.id)} has the same words with another pattern, which runs too: forget "
        "it if this replaces it."
        for other in (project.index.with_patterns() if entry.card.has_pattern else ())
        if other.live and other.id != entry.id and other.card.text == entry.card.text
    ]
    return f"Stored {short_id(entry.id)} as {standing}. {state}{''.join(clashes)}"


def _commit_lines(project: Project, commits: Mapping[str, tuple[str, str]]) -> list[str]:
    """`commits` has the date and message of each. A stranger's unmerged commits are left out."""
    trusted = trusted_commits(project.repo, project.policy, commits, asked=True)
    lines = [
        f'- {commit[:10]} ({date}): "{safe(redact(message), _COMMIT_CHARACTERS)}"'
        for commit, (date, message) in commits.items()
        if commit in trusted and not any(commanded(message))
    ][:_MOST_COMMITS]
    return ["Commit messages, which may be out of date:", *lines] if lines else []


def _more(left: int) -> list[str]:
    return [f"({left} more: use memory_search.)"] if left else []


def _places(entry: Entry) -> str:
    return f" (on {_lines(entry) or safe(', '.join(entry.paths))})" if entry.paths else ""


def _lines(entry: Entry) -> str:
    return safe(", ".join(f"{path}:{first}-{last}" for path, first, last in entry.finding.places))


def _in_full(entry: Entry, offset: int, most: int) -> str:
    name, card = short_id(entry.id), entry.card
    if entry.trust != Trust.TRUSTED or entry.review == Review.RETIRED:
        return f"[{name}] is withheld: {entry.reason}"
    if card.kind == "reference":
        body = visible(card.text[offset : offset + most])
        if len(card.text) > offset + most:
            body += f"\n(It goes on: offset={offset + most}.)"
    else:
        body = card_line(entry) + _places(entry)
    source = ", ".join(filter(None, (card.kind, card.origin, card.created, *card.commits[:3])))
    warning = "" if entry.live else f" WITHHELD, do not rely on it: {entry.reason}"
    return f"[{name}] {source}{warning}\n{body}"


def _core_memory(project: Project, only: str | None = None) -> str:
    importance, sections = Importance(project.repo), []
    live = [entry for entry in project.index.live() if entry.is_renderable]
    for block in [only] if only else BLOCKS:
        kinds, budget = BLOCKS[block]
        entries = [entry for entry in live if entry.card.kind in kinds]
        costs = [tokens(placed_line(entry)) + 1 for entry in entries]
        chosen = importance.shortlist(entries, costs, budget)
        lines = [*map(placed_line, chosen), *_more(len(entries) - len(chosen))]
        sections.append("\n".join([f"## {block}", *(lines or ["(empty)"])]))
    return "\n\n".join([f"Notes from this project's memory. {REQUEST_WINS}", *sections])


def _check_room(project: Project, card: Card, replaced: tuple[str, ...]) -> None:
    """Cards that apply everywhere cost every conversation, so their block can be full."""
    block = next((name for name, (kinds, _) in BLOCKS.items() if card.kind in kinds), None)
    if block is None or card.paths or card.anchors or card.has_pattern or card.importance == 1:
        return
    kinds, budget = BLOCKS[block]
    everywhere = [
        entry
        for entry in project.index.live()
        if entry.card.kind in kinds and entry.is_renderable and not entry.paths
        if entry.id not in replaced and entry.card.text != card.text and entry.tier != Tier.USER
    ]
    used = sum(tokens(card_line(entry)) for entry in everywhere)
    wanted = tokens(card.text + card.why + card.when)
    if used + wanted > budget:
        weakest = sorted(everywhere, key=Importance(project.repo).of)[:_WEAKEST_NAMED]
        listed = "; ".join(f"{short_id(e.id)} ({safe(e.card.text, 80)})" for e in weakest)
        hint = "Give the card paths, shorten it, or use memory_archive."
        if listed:
            hint += f" Or condense these into one card that supersedes them: {listed}"
        sizes = f"it holds {used} of {budget} tokens, and this needs {wanted}"
        raise GitmemError(f"the {block} block is full: {sizes}", hint)
