"""Tell what a commit is: a fix, a revert, a bot's work or routine."""

import re
from functools import lru_cache
from typing import NamedTuple

from gitmem.code.paths import is_code, is_test, is_test_code
from gitmem.git.log import Commit

_FIX_WORD = (
    r"(?ai)\b(?:(?:bug|hot)?fix(?:e[sd]|ing)?|bugs?|work ?arounds?|regression|crash(?:es|ing)?"
    r"|segfault|panic(?:s|king)?|deadlock(?:s|ing)?|hang(?:s|ing)?|leak(?:s|ing)?|race|overflow"
    r"|prevents?|avoid|guard against|CVE-\d+|(?:in)?correct(?:ly)?|properly|wrong(?:ly)?|broken)\b"
    r"|修复|修復|修正|解决|解決|避免|防止|崩溃"
)
# Words for what went wrong, where the subject only says what is done now.
_SYMPTOM = (
    r"(?ai)\b(?:bugs?|regress(?:ion|ed)|crash\w*|segfault\w*|panic\w*|deadlock\w*|hang(?:s|ing)?"
    r"|leak\w*|races?|racy|(?:over|under)flow\w*|corrupt\w*|out.of.bounds|use.after.free"
    r"|double.free|incorrect(?:ly)?|wrong(?:ly)?|broken?|mistakenly|accidentally|erroneously"
    r"|(?:could|would) (?:\w+ )?(?:cause|lead|fail)|failed|(?:this|to) fix(?:es)?|the fix)\b"
)
# Many projects close the pull request itself with `Closes #12`, so that is no sign.
_CLOSES_BUG = (
    r"(?aim)\b(?:fix(?:e[sd])?|resolve[sd]?):? (?:[\w./-]*#\d|https?:)|^fixes:? [0-9a-f]{7}"
    r"|^bug: |^(?:reported|spotted|found|pointed out)[- ]by\b"
)
_HOUSEKEEPING = (
    r"(?ai)\b(?:typos?|spelling|lint(?:er|ing)?|clippy)\b"
    r"|\bfix(?:e[sd])?:? (?:\w+ )?(?:comments?|docs?|warnings?|tests?)$"
    r"|^(?:docs?|tests?|ci)\b[^ ]*:|^\w+\((?:deps[\w-]*|ci|docs?|tests?|e2e)\)|错别字|拼写"
)
_PREFIX = r"(?:\[[^\]]*\] ?|[^\s:：]+(?:, ?[^\s:：]+)*[:：] ?)??"  # As in `http: ` or `[core] `.
_DECLARED_OTHER = r"(?ai)(?:feat\w*|enhancement|refactor|perf|style|chore|breaking)\b[^:]{0,40}:"
_OTHER_WORK = (
    rf"(?ai){_PREFIX}(?:add(?! missing)|support|implement|introduce|allow|enable|expose|refactor"
    r"|renam|remov|delet|deprecat|mov|migrat|split|extract|simplif|clean|tidy|optimi[sz]|speed"
    r"|bump|updat|upgrad|document|release)"
)
_SMALL_FIX = 5  # Files of code. With more, a changed test is as likely to cover a feature.
_ASKS_FOR_FIX = (
    r"(?ai)\b(?:(?:does|do|is|are|did)(?:n'?t| not) work\w*|not working|stopped working"
    r"|fail(?:s|ing|ure)|throws|traceback|stack ?trace|debug)\b|\w(?:Error|Exception)\b|报错|出错"
)
_ASKS_FOR_FEATURE = r"(?ai)\W*(?:(?:please|c\w+ you|now) )*(?:add|implement|write|create)\b"

_REVERTS = r"(?:partial(?:ly)? )?revert(?:s|ed)?\b"
_ROLLS_BACK = r"(?:back(?:s|ed)? ?out|roll(?:s|ed)? ?back)\b|回[滚滾退]|撤[销銷回]|[还還]原"
# `Roll back the transaction when an insert fails` says what the program does, not the commit.
_CONDITION = r"(?ai) (?:when(?:ever)?|if|on|upon|unless) |[时時]"
_NAMES_CHANGE = (
    r"(?ai)[\"“「]|#\d|\b(?:[0-9a-f]{7,}|commits?|changes?|patch|upgrade|because|since)\b"
    r"|提交|改[动動]|修改|[变變]更|因[为為]|[导導]致"
)
_COMMIT_ID = r"\b[0-9a-f]{7,64}\b"
_REVERT_LINE = (
    r"(?aim)^[-* \t]*(?:this (?:commit |patch )?(?:partially )?)?(?:reverts|backs out):?\s+"
    rf"(?:(?:parts? of|the|commits?)\s+)*({_COMMIT_ID})"
)

_BOT = (
    r"(?m)\[bot\]|[ _.-]bot(?:@|\n)|^(?:bot@|(?:dependabot|renovate|greenkeeper|github[ -]actions?"
    r"|pre-commit-ci|semantic-release|release-please|weblate|transifex|crowdin)\b)"
)
# These commit under a bot account, but what they write is a change with its reasons.
_CODING_AGENT = r"claude|copilot|codex|cursor|devin|jules|gemini|openhands|aider"
_ROUTINE = (
    r"(?i)^\w+\((?:deps|release)[\w-]*\)|^(?:[\w./-]+(?:\(.*?\))?: *)?(?:v?\d+\.\d+|bump\b"
    r"|(?:prepare|start|release|publish)\w*\b.*(?:\d\.\d|version|release)|release(?::|$)"
    r"|(?:update|new|set) version|version packages"
    r"|(?:upd|upgr)\w+ .*(?:\bdep(?:s|endenc\w+)\b|\bto v?\d))"
    r"|发布|发版|版本号|發[布佈]|升[级級]依[赖賴]"
)
_NOT_A_REASON = (
    r"(?i)(?:[\w-]+-(?:by|to|id|on)|refs?|bug|closes?|fix(?:es)?|resolves?|see|cc|pr-url)\b:? "
    r"(?:#\d|https?:|@|\w+-\d|.*<.*@)|[\w]+-[\w-]+: |#|<!--|[-*] \[.\]|\W*$|https?:\S+$"
    r"|this reverts commit|\(cherry picked|\W*generated with"
)
# A commit that answers for a card, or takes another back, has one of these.
VERDICT_WORDS = ("confirms:", "retires:", "revert", "backs out", "amend! ")
_LONGEST_SUBJECT = 300
_LONGEST_BODY = 4000


class Reverted(NamedTuple):
    ids: tuple[str, ...]  # As the message spells them, so perhaps abbreviated.
    subject: str  # Empty if the message does not quote it.


def is_fix(commit: Commit, *, asked: bool = False) -> bool:
    """Whether a commit mends a fault in the project's code, or takes a change back.

    The evidence, strongest first: the subject, an issue that it closes, a symptom in the body, and
    a small change that comes with a test. `asked` says that an agent made it when asked for a fix.
    """
    code = [change for change in commit.changes if is_code(change.path)]
    subject, body = _parts(commit.message)
    if not code:
        return False
    if is_revert(commit.message):
        return not re.search(r"(?ai)revert\W+revert", subject)
    if re.search(_HOUSEKEEPING, subject):
        return False
    if asked or re.search(_FIX_WORD, subject):
        return True
    # A bot may carry a fix to another branch, but its body often quotes others' release notes.
    if is_bot(commit) or re.match(_DECLARED_OTHER, subject):
        return False
    if re.search(_CLOSES_BUG, body):
        return True
    if re.match(_OTHER_WORK, subject) or any(change.status != "M" for change in code):
        return False
    has_test = any(map(is_test, commit.paths))
    return bool(re.search(_SYMPTOM, f"{subject}\n{body}")) or (has_test and len(code) <= _SMALL_FIX)


def says_it_fixes(message: str) -> bool:
    """Whether a fix calls itself one. Any other was only inferred, and may be no fix at all."""
    subject, body = _parts(message)
    return is_revert(message) or bool(re.search(_FIX_WORD, subject) or re.search(_CLOSES_BUG, body))


def asks_for_fix(request: str) -> bool:
    """Whether a person's request to an agent reports a fault or asks for one to be mended."""
    opening = request[:_LONGEST_BODY]
    if re.search(_HOUSEKEEPING, _parts(opening)[0]):
        return False
    if re.match(_ASKS_FOR_FEATURE, opening):
        return bool(re.search(r"(?ai)\bfix", opening))
    return any(re.search(words, opening) for words in (_FIX_WORD, _SYMPTOM, _ASKS_FOR_FIX))


def is_revert(message: str) -> bool:
    """Whether the subject says that the commit takes an earlier change back."""
    subject, body = _parts(message)
    if not (verb := re.match(rf"(?ai){_PREFIX}(?:({_REVERTS})|{_ROLLS_BACK})", subject)):
        return False
    rest = subject[verb.end() :]
    if re.match(r"(?:\([^()]*\))?[:：]| ?[\"“「]", rest) or re.search(_REVERT_LINE, body):
        return True
    return bool(re.search(_NAMES_CHANGE, rest) or verb[1]) and (
        not re.search(_CONDITION, rest) or bool(re.search(rf"#\d|{_COMMIT_ID}", rest))
    )


def reverted_by(message: str) -> Reverted | None:
    """What a commit says it undoes; None if it undoes nothing. `Never revert abc1234` does not."""
    subject, body = _parts(message)[0], message.partition("\n")[2]
    ids = re.findall(_REVERT_LINE, body)
    if not is_revert(message):
        return Reverted(tuple(ids), "") if ids else None
    quoted = re.search(r'["“「](.+)["”」]', subject) or re.match(r"revert\S*: (.+)", subject)
    named = [] if quoted else re.findall(_COMMIT_ID, subject)
    named += re.findall(rf"(?aim)^revert(?:ed|ing)? (?:commit )?({_COMMIT_ID})", body)
    return Reverted(tuple(dict.fromkeys(ids + named)), quoted[1] if quoted else "")


def has_verdict(commit: Commit) -> bool:
    lowered = commit.message.lower()
    return any(word in lowered for word in VERDICT_WORDS)


def is_bot(commit: Commit) -> bool:
    return _is_bot(f"{commit.author}\n{commit.email}".lower())


@lru_cache(maxsize=1024)
def _is_bot(who: str) -> bool:
    return bool(re.search(_BOT, who)) and not re.search(_CODING_AGENT, who)


def is_routine(commit: Commit) -> bool:
    """Whether it is a release or a dependency update, which touch the same files every time."""
    return re.search(_ROUTINE, commit.subject) is not None


def reason_in(message: str) -> str:
    """The first paragraph of the body that is more than trailers, links or a template."""
    subject, _, body = message.partition("\n")
    for paragraph in re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", body).split("\n\n"):
        lines = [line.strip() for line in paragraph.split("\n")]
        said = " ".join(line for line in lines if not re.match(_NOT_A_REASON, line)).lstrip("*- ")
        # A squash repeats its commits' subjects as bullets.
        if said and said not in subject and not re.match(r"\* \S+: ", paragraph.strip()):
            return said
    return ""


def tests_of(commit: Commit) -> list[str]:
    """The tests that a commit wrote or changed, without their data. Helpers come last."""
    tests = [change.path for change in commit.changes if change.new_blob]
    return sorted(filter(is_test_code, tests), key=lambda p: not is_test(p.rpartition("/")[2]))


def _parts(message: str) -> tuple[str, str]:
    subject, _, body = message.partition("\n")
    return subject[:_LONGEST_SUBJECT], body[:_LONGEST_BODY]
