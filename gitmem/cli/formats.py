"""The forms in which `check` and `scan` print remarks, for people and for forges."""

import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from urllib.parse import quote

from gitmem import __version__
from gitmem.checks.review import BAD_PATTERN, DOUBT, REPEATS_MISTAKE, STALE_LINE, UNDOES_FIX, Remark
from gitmem.render.markdown import code_span
from gitmem.text import clip, one_line

_WARNINGS = (DOUBT, UNDOES_FIX, STALE_LINE, BAD_PATTERN)
# GitHub's name for each level, then SARIF's and GitLab's.
_LEVELS = {
    "error": ("error", "critical"),
    "warning": ("warning", "major"),
    "notice": ("note", "info"),
}
_SARIF_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
# GitHub's limits. It shows 10 annotations of a level for a step, keeps 5,000 results of a SARIF
# run and 1,024 characters of a rule's description, and drops a step's summary of over 1 MiB.
_MOST_ANNOTATIONS = 10
_MOST_RESULTS = 5_000
_LONGEST_MESSAGE = 1_000
_MOST_IN_SUMMARY = 250


def _as_text(remarks: Sequence[Remark]) -> Iterator[str]:
    return (one_line(f"{r.path}:{r.line}: {r.rule}: {r.text}") for r in remarks)


def _as_markdown(remarks: Sequence[Remark]) -> Iterator[str]:
    for remark in remarks[:_MOST_IN_SUMMARY]:
        place = code_span(f"{remark.path}:{remark.line}")
        yield f"- **{remark.rule}** {place}: {code_span(clip(remark.text, _LONGEST_MESSAGE))}"
    if more := len(remarks[_MOST_IN_SUMMARY:]):
        yield f"- and {more:,} more"


def _as_annotations(remarks: Sequence[Remark]) -> Iterator[str]:
    """Workflow commands, which GitHub shows at the lines. Those past its limit go to the log."""
    for level in _LEVELS:
        alike = [remark for remark in remarks if _level(remark) == level]
        room = _MOST_ANNOTATIONS if len(alike) <= _MOST_ANNOTATIONS else _MOST_ANNOTATIONS - 1
        for remark in alike[:room]:
            text = clip(remark.text, _LONGEST_MESSAGE)
            message, path = (one_line(part).replace("%", "%25") for part in (text, remark.path))
            place = f"file={path.replace(':', '%3A').replace(',', '%2C')},line={remark.line},"
            yield f"::{level} {place if path else ''}title=gitmem {remark.rule}::{message}"
        if rest := alike[room:]:
            yield f"::{level} title=gitmem::and {len(rest):,} more, listed in this step's log"
            # The runner obeys a line that starts with `::`, or has `##[` anywhere.
            yield from (f"- {line}".replace("##[", "## [") for line in _as_text(rest))


def _as_sarif(remarks: Sequence[Remark]) -> Iterator[str]:
    """SARIF 2.1.0, with a rule for each card whose check matches."""
    rules, results = {}, []
    for remark, fingerprint in _fingerprinted(remarks):
        name, text = _rule_name(remark), clip(remark.text, _LONGEST_MESSAGE)
        about = text if remark.rule == REPEATS_MISTAKE else f"gitmem: {remark.rule}"
        rules[name] = {
            "id": name,
            "shortDescription": {"text": clip(about, 120)},
            "fullDescription": {"text": about},
            "help": {"text": about},
        }
        place = {
            "artifactLocation": {"uri": quote(os.fsencode(remark.path))},
            "region": {"startLine": max(remark.line, 1)},
        }
        results.append(
            {
                "ruleId": name,
                "level": _LEVELS[_level(remark)][0],
                # Square brackets would make a link.
                "message": {"text": re.sub(r"[][]", r"\\\g<0>", text)},
                "locations": [{"physicalLocation": place}],
                "partialFingerprints": {"gitmem/v1": fingerprint},
            }
        )
    driver = {"name": "gitmem", "version": __version__, "rules": list(rules.values())}
    run = {"tool": {"driver": driver}, "results": results}
    yield json.dumps({"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]})


def _as_code_quality(remarks: Sequence[Remark]) -> Iterator[str]:
    """GitLab's code quality report."""
    issues = [
        {
            "description": clip(remark.text, _LONGEST_MESSAGE),
            "check_name": _rule_name(remark),
            "fingerprint": fingerprint,
            "severity": _LEVELS[_level(remark)][1],
            "location": {"path": remark.path, "lines": {"begin": max(remark.line, 1)}},
        }
        for remark, fingerprint in _fingerprinted(remarks)
    ]
    yield json.dumps(issues)


def _level(remark: Remark) -> str:
    if remark.rule == REPEATS_MISTAKE:
        return "error" if remark.problem else "warning"
    return "warning" if remark.rule in _WARNINGS else "error" if remark.problem else "notice"


def _rule_name(remark: Remark) -> str:
    return f"{remark.rule}/{remark.card}" if remark.rule == REPEATS_MISTAKE else remark.rule


def _fingerprinted(remarks: Sequence[Remark]) -> Iterator[tuple[Remark, str]]:
    """The gravest remarks that have a place, each with an id that survives lines being added."""
    placed = [remark for remark in remarks if remark.path]
    placed.sort(key=lambda remark: list(_LEVELS).index(_level(remark)))
    seen: Counter[str] = Counter()
    for remark in placed[:_MOST_RESULTS]:
        key = ascii((remark.rule, remark.card, remark.commit, remark.path, remark.mark))
        seen[key] += 1
        yield remark, hashlib.sha1(f"{key}{seen[key]}".encode()).hexdigest()


FORMATS = {
    "text": _as_text,
    "markdown": _as_markdown,
    "github": _as_annotations,
    "sarif": _as_sarif,
    "gitlab": _as_code_quality,
}


def formatted(form: str, remarks: Sequence[Remark]) -> Iterator[str]:
    """All forms but text are for a forge, so they leave private cards out."""
    shared = [remark for remark in remarks if not (remark.entry and remark.entry.is_private)]
    return FORMATS[form](remarks if form == "text" else shared)
