"""Say what agents are told, what waits and what to do next. A bare `git mem` does the same.

Examples:
  git mem status
  git mem status --json
"""

from __future__ import annotations

import time
from argparse import ArgumentParser, Namespace

from gitmem.checks.evidence import evidence
from gitmem.checks.scan import Scan
from gitmem.cli.cards import hanging
from gitmem.cli.commands.parser import json_option
from gitmem.cli.output import say, show_json
from gitmem.cli.overview import LABEL_WIDTH, listed, next_step, overview, say_problems
from gitmem.cli.sharing import sharing_rows
from gitmem.distill.consent import Spend, is_automatic, read_spend
from gitmem.git.log import ahead_and_behind
from gitmem.guard.fixes import count_guarded
from gitmem.project import Project, open_project
from gitmem.render.rules import last_rendered
from gitmem.setup.doctor import lost_set_up
from gitmem.stale.check import stale_lines
from gitmem.text import count

_SCAN_SECONDS = 2


def configure(parser: ArgumentParser) -> None:
    json_option(parser)


def run(args: Namespace) -> int:
    project = open_project()
    policy, tally = project.policy, project.index.tally()
    rendered = last_rendered(project.repo, project.index, project.settings)
    ahead, behind = _distance(project)
    unreadable, guarded = say_problems(project), count_guarded(project)
    spend = read_spend(project.repo)
    seen = evidence(project, deadline=time.monotonic() + _SCAN_SECONDS)
    broken = lost_set_up(project)
    if args.json:
        where = {"ref": policy.ref, "remote": policy.remote, "shared": policy.shared}
        where |= {"ahead": ahead, "behind": behind, "review_required": policy.review_required}  # type: ignore[dict-item]
        rules = rendered and rendered._asdict()
        figures = {"unreadable": unreadable, "fixes_guarded": guarded, "distill": spend._asdict()}
        figures["open_matches"] = seen.scan.total if seen.scan.finished else None
        figures["evidence"] = seen.summary()
        show_json(
            tally._asdict()
            | figures
            | {"store": where, "rules": rules, "broken": [f.what for f in broken]}
        )
        return 0
    place = f"{policy.ref.removeprefix('refs/heads/')}, "
    place += f"shared on {policy.remote}" if policy.shared else "not shared"
    distance = {"to push": ahead, "fetched but not yet merged": behind}
    private = {"personal": tally.personal, "for all your projects": tally.user}
    rows = overview(
        project, tally, rendered, guarded, len(stale_lines(project, quick=True))
    ) | sharing_rows(project)
    rows |= {
        "Open matches": _open_matches(seen.scan),
        "Helped": seen.helped() and f"{seen.helped()}, in this clone since {seen.since}",
        "Tokens": seen.cost() and f"{seen.cost()} since {seen.since}",
        "Private": listed(private),
        "Kept on": "; ".join(filter(None, (place, listed(distance)))),
        "Distilling": _spent(spend, is_automatic(project.repo)),
    }
    for label, text in rows.items():
        if text:
            hanging(label, text, indent=LABEL_WIDTH)
    for fault in broken:
        hanging("Broken", f"{fault.what}. `git mem doctor` gives the fix.", indent=LABEL_WIDTH)
    has_read = project.index.state.mined or not project.status.head
    is_synced = bool(rendered and has_read) or project.on_memory_branch
    say(next_step(project, tally, is_synced=is_synced, asked=True))
    return 0


def _open_matches(scanned: Scan) -> str:
    if not scanned.finished:
        return "not counted yet: run `git mem scan`"
    parts = [f"{count(scanned.total, 'line')}, which `git mem scan` lists"] if scanned.total else []
    if scanned.faults:
        parts.append(f"{count(len(scanned.faults), 'check')} cannot run")
    return "; ".join(parts) or ("none" if scanned.checked else "")


def _spent(spend: Spend, automatic: bool) -> str:
    if not spend.last:
        return "runs after each conversation; nothing sent yet." * automatic
    said = (
        f"{spend.input_tokens:,} input and {spend.output_tokens:,} output tokens in "
        f"{count(spend.requests, 'request')} since {spend.since}, last on {spend.last}."
    )
    said += " It runs after each conversation." * automatic
    return said + f" The last request failed: {spend.failure}." * bool(spend.failure)


def _distance(project: Project) -> tuple[int, int]:
    """How many commits the memory ref is ahead of its fetched copy, and behind it."""
    tips = [project.refs.get(ref, "") for ref in project.policy.accepted_refs]
    if len(tips) < 2 or not all(tips):
        return 0, 0
    return ahead_and_behind(project.repo, *tips)
