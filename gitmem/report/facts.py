"""Gather what the report shows, as plain values."""

import os
import time
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from gitmem.cards.card import MINED_ORIGINS, Tier, Trust, short_id
from gitmem.cards.secrets import redact
from gitmem.checks.evidence import CardEvidence, evidence
from gitmem.checks.matching import Match
from gitmem.checks.scan import Scan
from gitmem.git.checkout import RULES_PREFIX
from gitmem.git.log import reachable, read_commits
from gitmem.git.repo import decode
from gitmem.git.staging import tracked
from gitmem.guard.fixes import guarded_fixes
from gitmem.index.entry import CountedAs, Entry, Route, standing_in
from gitmem.ops.confirm import instead_of_confirming
from gitmem.ops.shareable import PushedCode
from gitmem.project import Project
from gitmem.render.layout import lay_out, line_for
from gitmem.render.markdown import marked_ids
from gitmem.report.costs import folder_costs
from gitmem.stale.check import stale_lines
from gitmem.store.journal import events
from gitmem.team.forge import site_of
from gitmem.verify.evidence import evidence_of

_EVENTS = 2_000


def gather(project: Project, *, private: bool) -> dict[str, Any]:
    """The page is meant for sharing, so it quotes no code or message that the remote lacks."""
    entries = [e for e in project.index.select(retired=False) if private or e.tier == Tier.PROJECT]
    pushed, seen = PushedCode(project), evidence(project)
    quoting = [e for e in entries if e.is_unedited_draft and e.card.origin in MINED_ORIGINS]
    sent = set(pushed.commits([commit for entry in quoting for commit in entry.card.commits]))
    unsent = {e.id for e in quoting if not (private or sent.intersection(e.card.commits))}
    entries = [entry for entry in entries if entry.id not in unsent]
    templates = project.templates
    lines = [line for entry in entries if entry.live and (line := line_for(entry, templates))]
    rules = list(lay_out(lines, project.settings, templates).values())
    told = {key for rule in rules for key in rule.ids}
    files = [path for path in tracked(project.repo) if project.checkout.has(path)]
    fixes = guarded_fixes(project)
    cited = {commit for entry in entries for commit in entry.card.commits}
    stale = [line for line in stale_lines(project) if private or line.file in files]
    shown = pushed.commits(sorted({*cited, *(fix.commit for fix, _ in fixes)}))
    links = _links(project, shown)
    commits = read_commits(project.repo, shown, changes=False)
    subjects = {commit.id: redact(commit.subject) for commit in commits}
    history = _history(project, private=private)
    cards: list[dict[str, Any]] = [
        _card(project, pushed, entry, standing_in(entry, told))
        | {
            "observed": seen.cards.get(entry.id, CardEvidence()).describe(),
            "history": history.get(entry.id, [])[:10],
            "sources": [_commit(commit, subjects, links) for commit in entry.card.commits],
        }
        for entry in entries
    ]
    order = [CountedAs.IN_DOUBT, *CountedAs]
    cards.sort(
        key=lambda c: (order.index(CountedAs[c["state"].upper()]), -c["importance"], c["paths"])
    )
    return {
        "name": os.path.basename(project.repo.root),
        "branch": project.status.branch,
        "head": project.status.head,
        "date": time.strftime("%Y-%m-%d"),
        "private": private,
        "states": {name: sum(c["state"] == name for c in cards) for name in map(_name, CountedAs)},
        "rule_files": len(rules),
        "always_tokens": sum(rule.tokens for rule in rules if not rule.scope.patterns),
        "budget": project.settings.path_tokens,
        "folders": folder_costs(files, rules),
        "cards": cards,
        "loaded_together": _loaded_together(project, entries),
        "private_told": [e.id for e in entries if e.live and e.is_private and e.is_renderable],
        "open_matches": _open_matches(project, seen.scan, pushed, {e.id for e in entries}),
        "evidence": seen.summary() | {"helped": seen.helped(), "cost": seen.cost()},
        "fixes": [_commit(fix.commit, subjects, links) | {"paths": at} for fix, at in fixes],
        "stale": stale,
        "files": files,
    }


def _name(standing: CountedAs) -> str:
    return standing.name.lower()


def _loaded_together(project: Project, entries: list[Entry]) -> list[list[str]]:
    """The cards of each rule file on disk, which load if any of them concerns the opened file."""
    ids = {short_id(entry.id): entry.id for entry in entries}
    files = sorted(Path(project.repo.root).glob(f"{RULES_PREFIX}*/*.md"))
    marks = (marked_ids(decode(file.read_bytes())) for file in files)
    groups = ([ids[mark] for mark in found if mark in ids] for found in marks)
    return list(filter(None, groups))


def _open_matches(
    project: Project, scanned: Scan, pushed: PushedCode, ids: set[str]
) -> list[dict[str, Any]]:
    def shown(match: Match) -> dict[str, Any]:
        # Its code is several lines joined and cut short, so it need not be in the file as such.
        if (text := project.checkout.read(match.path)) and pushed.has(match.path, text):
            return {**match.summary()}
        code, *names = pushed.lines(match.path, [match.code, *match.function.split(".")])
        return {**match._replace(code=code, function=".".join(names)).summary()}

    return [
        {"card": lesson.entry.id, "matches": list(map(shown, lesson.matches))}
        for lesson in scanned.lessons
        if lesson.entry.id in ids
    ]


def _card(
    project: Project, pushed: PushedCode, entry: Entry, standing: CountedAs
) -> dict[str, Any]:
    commits = entry.card.commits
    anchors = [
        {
            "then": pushed.lines(anchor.path, then, commits),
            "now": pushed.lines(place.path if place else anchor.path, now, commits),
            "place": f"{place.path}:{place.first}" if place else f"{anchor.path}:{anchor.line}",
        }
        for anchor, then, place, now in evidence_of(entry.card, entry.finding, project.checkout)
    ]
    is_doubted = standing == CountedAs.IN_DOUBT
    return pushed.entry(entry).summary() | {
        "instead_of_confirming": instead_of_confirming(project, entry) if is_doubted else "",
        "short": short_id(entry.id),
        "state": _name(standing),
        "route": entry.route if standing == CountedAs.TOLD and entry.route != Route.RULE else "",
        "waits": entry.pending and standing != CountedAs.OUTDATED and entry.trust != Trust.FOREIGN,
        "evidence": anchors,
        "scope": entry.scope._asdict(),
    }


def _links(project: Project, commits: Collection[str]) -> dict[str, str]:
    """The forge's page for each commit that the remote's default branch has."""
    site = site_of(project.repo, project.policy.remote)
    if not site.forge:
        return {}
    pushed = reachable(project.repo, sorted(commits), project.policy.default_tips[:1])
    page = {"gitlab": "-/commit", "bitbucket": "commits"}.get(site.forge, "commit")
    return {commit: f"{site.url}/{page}/{commit}" for commit in pushed}


def _commit(commit: str, subjects: Mapping[str, str], links: Mapping[str, str]) -> dict[str, Any]:
    return {"commit": commit, "subject": subjects.get(commit, ""), "link": links.get(commit, "")}


def _history(project: Project, *, private: bool) -> dict[str, list[str]]:
    history: dict[str, list[str]] = {}
    for event in events(project.store, _EVENTS):
        day = time.strftime("%Y-%m-%d", time.localtime(event.time))
        for key in event.cards if private or event.store in ("accepted", "drafts") else ():
            # What follows the verb may be words that the card no longer has.
            history.setdefault(key, []).append(
                f"{day}: {event.subject.partition(':')[0]} ({event.author})"
            )
    return history
