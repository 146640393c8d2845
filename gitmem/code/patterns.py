"""Run checks on source text. A pattern is anyone's data: it may fail, but not hang or crash us."""

import json
import marshal
import math
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import re2

from gitmem.cards.check import Check
from gitmem.code.outline import extents, inside
from gitmem.code.source import Source
from gitmem.code.syntax import Syntax, syntax_of
from gitmem.errors import GitmemError
from gitmem.text import clip

SECONDS = 5.0  # For one check on one file.
MAX_MATCHES = 1_000  # Of one check in one file.
_MAX_PROGRAM = 20_000  # RE2's instructions.
# RE2 takes at worst its instructions times the text's length. Past this, it runs in the worker.
_SAFE_STEPS = 20_000_000
_FILES_FOR_A_WORKER = 8
_CALL_REACH = 4_000  # Characters searched for the other bracket of a call.
_BRACKETS = r"""[()]|"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_NOT_LITERAL = r"\$+[A-Z_0-9]*|(?:#|//|/\*)(?s:.*)"  # In a pattern: variables, and comments.
# Rust reads these in another way than RE2, which then cannot say what text an expression needs.
_RUST_ONLY = r"\\[<>]|\\b\{|\[[^\]]*(?:\[|&&|--|~~)"

_TAGS = r"<!--(?s:.*?)(?:-->|\Z)"
_SCRIPTED = r"(?:(?<![^\s;{}])|(?<=<script>)|(?<=<style>))(?://.*|/\*(?s:.*?)(?:\*/|\Z))"
_TEMPLATED = (
    r"\{#\s(?s:.*?)(?:#\}|\Z)|<%(?:#|--)(?s:.*?)(?:%>|\Z)|@\*(?s:.*?)(?:\*@|\Z)"
    r"|\{\{(?:!?--(?s:.*?)(?:--\}\}|\Z)|(?:!|-? ?/\*)(?s:.*?)(?:\}\}|\Z))"
)
# A page mixes three languages' comments. Anchors use `syntax_of`, on which stored digests rest.
_PAGE = Syntax("page", "</{@\"'", f"{_TAGS}|{_SCRIPTED}|{_TEMPLATED}")
_PAGE_ENDINGS = (
    *(".vue", ".svelte", ".astro", ".html", ".htm", ".j2", ".jinja", ".jinja2", ".njk", ".twig"),
    *(".erb", ".ejs", ".jsp", ".hbs", ".mustache", ".tmpl", ".gohtml", ".cshtml", ".blade.php"),
)

Job = tuple[str, str, Sequence[Check]]  # A path, its text, and the checks to try.
Rows = list[int] | str  # The rows, from 0, where matches start; or why the check failed.


def find_faults(checks: Iterable[Check]) -> dict[Check, str]:
    """For each of these that cannot run at all, the cause."""
    unique = list(dict.fromkeys(checks))
    [results] = run([("", "", unique)])
    return {c: rows for c, rows in zip(unique, results, strict=True) if isinstance(rows, str)}


@lru_cache(maxsize=1024)
def regex_fault(check: Check) -> str:
    try:
        for regex in filter(None, (check.match, check.command, check.unless)):
            if compiled(regex).search(b""):
                return f"{clip(regex, 60)} matches empty text, and so everything"
    except GitmemError as error:
        return str(error).rstrip(".")
    return ""


@lru_cache(maxsize=2048)
def compiled(regex: str) -> Any:
    """For bytes, with `^` and `$` at every line."""
    try:
        program = re2.compile(f"(?m){regex}".encode(), _options())
    except re2.error as error:
        cause = os.fsdecode(error.args[0]).replace("(?m)", "")
        if re.search(r"\(\?<?[=!]|\\[1-9]", regex):
            hint = "RE2 has no look-around or back-references: say what must be absent in `unless`."
            raise GitmemError(clip(cause, 120), hint) from None
        raise GitmemError(f"not a regular expression: {clip(cause, 120)}") from None
    if program.programsize > _MAX_PROGRAM:
        raise GitmemError("the regular expression is too large", "Use smaller counts in {n,m}.")
    return program


@lru_cache(maxsize=1)
def _options() -> Any:
    options = re2.Options()
    options.log_errors, options.never_capture = False, True
    return options


def stops(check: Check, command: str) -> bool:
    """Whether a command check matches a simple command. One that cannot run stops nothing."""
    if regex_fault(check) or not compiled(check.command).search(text := _encoded(command)):
        return False
    return not (check.unless and compiled(check.unless).search(text))


class Sieve:
    """Tells in one pass which checks could match a text, from the literal parts that they need."""

    def __init__(self, checks: Iterable[Check]) -> None:
        self._filter = re2.Filter()
        self._numbers: dict[str, int] = {}
        self._needs: dict[Check, Any] = {}  # An expression's number, or `all` or `any` of needs.
        self._parts: dict[Check, list[Any]] = {}  # Each expression, be it needed or ruled out.
        for check in checks:
            parts = self._parts[check] = []
            if check.rule:
                self._needs[check] = self._rule(json.loads(check.rule), parts)
            else:
                parts += map(self._regex, filter(None, (check.match, check.unless)))
                self._needs[check] = parts[0]
        if self._numbers:
            self._filter.Compile()

    def likely(self, checks: Iterable[Check], text: str) -> list[Check]:
        """The checks that could match this file."""
        present = self._present(text)
        return [check for check in checks if _is_met(self._needs[check], present)]

    def concerned(self, text: str) -> set[Check]:
        """The checks with any part in these few lines, or that need no particular text."""
        present = self._present(text)
        return {
            check
            for check, parts in self._parts.items()
            if any(_is_met(part, present) for part in parts) or _is_met(self._needs[check], set())
        }

    def _present(self, text: str) -> set[int]:
        return set(self._filter.Match(_encoded(text), True) or ()) if self._numbers else set()

    def _rule(self, rule: Any, parts: list[Any]) -> Any:
        needs: list[Any] = []
        for key, value in rule.items() if isinstance(rule, dict) else ():
            if key == "pattern" and isinstance(value, str):
                words = re.findall(r"\w+", re.sub(_NOT_LITERAL, " ", value))
                numbers = [self._regex(word) for word in words]
                needs.append(numbers[0] if len(numbers) == 1 else (all, numbers))
                parts += needs[-1:] if words else ()
            elif key == "regex" and isinstance(value, str) and not re.search(_RUST_ONLY, value):
                needs.append(self._regex(value))
                parts.append(needs[-1])
            elif key == "not":
                self._rule(value, parts)
            elif key in ("inside", "has", "precedes", "follows"):
                needs.append(self._rule(value, parts))
            elif key in ("all", "any") and isinstance(value, list) and value:
                rules = [self._rule(part, parts) for part in value]
                needs.append((all if key == "all" else any, rules))
        return needs[0] if len(needs) == 1 else (all, needs)

    def _regex(self, regex: str) -> Any:
        if regex not in self._numbers:
            try:
                self._numbers[regex] = self._filter.Add(regex, _options())
            except re2.error:
                return all, []
        return self._numbers[regex]


def _is_met(need: Any, present: set[int]) -> bool:
    if isinstance(need, int):
        return need in present
    combine, parts = need
    for part in parts:  # A loop is twice as quick as `all`, and this runs for each check and file.
        if _is_met(part, present) != (combine is all):
            return combine is any
    return combine is all


def run(
    jobs: Sequence[Job], seconds: float = SECONDS, deadline: float = math.inf
) -> Iterator[list[Rows]]:
    """For each job in turn, the result of each of its checks. Past `deadline`, a TimeoutError."""
    apart = [[check for check in checks if _is_risky(check, text)] for _, text, checks in jobs]
    sent = [(path, text, some) for (path, text, _), some in zip(jobs, apart, strict=True) if some]
    answers = _run_in_workers(sent, seconds, deadline)
    for (path, text, checks), some in zip(jobs, apart, strict=True):
        if time.monotonic() > deadline:
            raise TimeoutError
        found = dict(zip(some, next(answers), strict=True)) if some else {}
        yield [found[c] if c in found else regex_rows(c, path, text, seconds) for c in checks]


def _is_risky(check: Check, text: str) -> bool:
    if not (check.match and text) or regex_fault(check):
        return bool(check.rule)
    size = max(compiled(regex).programsize for regex in (check.match, check.unless) if regex)
    return bool(size * len(text) > _SAFE_STEPS)


def _run_in_workers(jobs: Sequence[Job], seconds: float, deadline: float) -> Iterator[list[Rows]]:
    workers = min(len(jobs) // _FILES_FOR_A_WORKER, os.cpu_count() or 1)
    if workers < 2:
        return iter(_run_in_worker(jobs, seconds, deadline))
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(workers) as pool:
        shares = list(
            pool.map(
                lambda at: _run_in_worker(jobs[at::workers], seconds, deadline), range(workers)
            )
        )
    return (shares[number % workers][number // workers] for number in range(len(jobs)))


def _run_in_worker(jobs: Sequence[Job], seconds: float, deadline: float) -> list[list[Rows]]:
    """ast-grep cannot be interrupted and may crash, so a process that can die runs it."""
    steps = [(number, check) for number, (_, _, checks) in enumerate(jobs) for check in checks]
    results: dict[tuple[int, Check], Rows] = {}
    fatal: dict[Check, str] = {}
    while left := [step for step in steps if step not in results and step[1] not in fatal]:
        order = [(*jobs[n][:2], tuple(check), _config(check)) for n, check in left]
        done = _ask_worker(order, seconds, deadline)
        answers = [json.loads(line) for line in done.stdout.split(b"\n")[:-1]]
        results |= zip(left, answers, strict=False)
        if len(answers) < len(left):
            number, check = left[len(answers)]
            ending = _too_slow(seconds) if b"Timeout (" in done.stderr else "it crashed"
            fatal[check] = f"{ending} on {jobs[number][0] or 'an empty file'}"
    return [
        [results.get((number, check), fatal.get(check, "")) for check in checks]
        for number, (_, _, checks) in enumerate(jobs)
    ]


def _ask_worker(order: Any, seconds: float, deadline: float) -> subprocess.CompletedProcess[bytes]:
    worker = os.path.join(os.path.dirname(__file__), "pattern_worker.py")
    package = os.path.dirname(os.path.dirname(os.path.dirname(worker)))
    try:
        return subprocess.run(
            [sys.executable, "-I", "-S", worker],
            input=marshal.dumps(([package, *filter(None, sys.path)], seconds, order)),
            capture_output=True,
            env=os.environ | {"RUST_BACKTRACE": "0"},
            timeout=deadline - time.monotonic() if deadline < math.inf else None,
        )
    except subprocess.TimeoutExpired:
        raise TimeoutError from None


def _too_slow(seconds: float) -> str:
    return f"it took over {seconds:g} s"


@lru_cache(maxsize=1024)
def _config(check: Check) -> dict[str, Any]:
    """A card holds only text, where ast-grep wants a few numbers and flags."""

    def typed(fields: dict[str, Any]) -> dict[str, Any]:
        if isinstance(fields.get("reverse"), str):
            fields["reverse"] = fields["reverse"].lower() == "true"
        numbers = (key for key in ("line", "column") if str(fields.get(key)).isdecimal())
        return fields | {key: int(fields[key]) for key in numbers}

    parts = {"rule": check.rule, "constraints": check.constraints}
    return {name: json.loads(text, object_hook=typed) for name, text in parts.items() if text}


@lru_cache(maxsize=4)  # Questions come file by file.
def source_of(path: str, text: str) -> Source:
    return Source(text, _PAGE if path.lower().endswith(_PAGE_ENDINGS) else syntax_of(path))


@lru_cache(maxsize=4)
def _code_of(source: Source) -> bytes:
    """Without comments, or the blanks before them, which would defeat `$`."""
    return _encoded("\n".join(line.rstrip() for line in source.lines))


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")


def regex_rows(check: Check, path: str, text: str, seconds: float) -> Rows:
    if cause := regex_fault(check):
        return cause
    if not (check.match and text):
        return []
    source = source_of(path, text)
    code, last_moment = _code_of(source), time.monotonic() + seconds
    is_excused: Callable[[bytes], Any] = lru_cache(maxsize=1)(
        lambda part: compiled(check.unless).search(part)
    )
    rows: dict[int, None] = {}
    row = counted = position = 0
    while position <= len(code) and (found := compiled(check.match).search(code, position)):
        start, end = found.span()
        if words := code[start:end].lstrip():  # `^\s*` may start at a blank line above.
            start = end - len(words)
        # A greedy match may run on through the file, and must not hide those that start in it.
        position = code.find(b"\n", start, end) + 1 or max(end, start + 1)
        row, counted = row + code.count(b"\n", counted, start), start
        if time.monotonic() > last_moment:
            return f"{_too_slow(seconds)} on {path}"
        if not (check.unless and is_excused(_around(check.within, source, row, start, end))):
            rows[row] = None
        if len(rows) == MAX_MATCHES:
            break
    return list(rows)


def _around(within: str, source: Source, row: int, start: int, end: int) -> bytes:
    """The code in which `unless` is looked for. A match in no call has its line; in no function,
    its file."""
    code = _code_of(source)
    if within == "function" and (rows := _function_rows(source, row)):
        return _encoded("\n".join(source.lines[rows[0] : rows[1] + 1]))
    if within in ("function", "file"):
        return code
    if within == "call" and (call := _call_at(code, start, end)):
        return call
    line_end = code.find(b"\n", max(end - 1, start))
    return code[code.rfind(b"\n", 0, start) + 1 : line_end if line_end >= 0 else None]


def _call_at(code: bytes, start: int, end: int) -> bytes:
    """The call that a match opens or names, or else the one that it stands in."""
    if named := re.compile(rb"[\w.]* ?\(").match(code, end, end + 100):
        end = end if b"(" in code[start:end] else named.end()
    first = (
        start if b"(" in code[start:end] else code.rfind(b"\n", 0, max(start - _CALL_REACH, 0)) + 1
    )
    opened: list[int] = []
    depth = None  # How many brackets are open outside the call.
    for token in re.compile(_BRACKETS.encode()).finditer(code, first, end + _CALL_REACH):
        if depth is None and first < start <= token.start():
            if not opened:
                return b""
            depth = len(opened) - 1
            name = re.search(rb"[\w.]*\Z", code[max(opened[-1] - 100, 0) : opened[-1]])
            first = opened[-1] - len(name[0] if name else b"")
        if token[0] == b"(":
            opened.append(token.start())
        elif token[0] == b")" and opened:
            opened.pop()
            if len(opened) <= (depth or 0) and token.end() >= end:
                return code[first : token.end()]
    return code[start : end + _CALL_REACH] if opened else b""


def _function_rows(source: Source, row: int) -> tuple[int, int] | None:
    """The first and last row of the innermost definition around a row, decorators included."""
    lines = source.lines
    while lines[row].lstrip().startswith("@") and row + 1 < len(lines):
        row += 1
    for first, last in extents(source, inside(source, row)):
        if first <= row <= last:
            while first and lines[first - 1].lstrip().startswith(("@", "#[")):
                first -= 1
            return first, last
    return None
