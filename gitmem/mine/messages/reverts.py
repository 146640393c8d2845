"""Reverts that say why: what was tried, and what went wrong."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from gitmem.mine.lesson import BACKGROUND, Lesson
from gitmem.mine.messages.layout import Block
from gitmem.mine.messages.wording import (
    as_sentence,
    has_chinese,
    has_link,
    plain_subject,
    sentences_of,
    without_links,
)

MAX_REASON = 300
_UNDO = (
    r"(?:(?i:(?:partial(?:ly)? )?(?:revert(?:s|ed)?|back(?:ed)? ?out|roll ?back)\b)|回[滚滾退]|"
    r"撤[销銷回]|[还還]原)"
)
_NAMES_COMMIT = (
    r"(?i)\b(?:reverts?|reverted|backs? out):?\s+(?:(?:parts? of|the|"
    r"commits?)\s+)*([0-9a-f]{7,64})\b"
)
_PREFIX = r"(?:\[[^\]]*\] |[\w./()-]+[:：] ?)??"
# The change will be back, or went in by a slip: neither says that the idea was bad.
_NO_VERDICT = (
    r"(?i)\b(?:by (?:mistake|accident)|accidental|prematur|too (?:early|soon)|wrong branch|"
    r"not ready|"
    r"(?:more|further) work|re-?land|re-?appl|for now|temporar|after the release|next release|"
    r"no longer (?:need|necess|requir)|not needed any|(?:now|been|is|was) fixed|fixed (?:upstream|"
    r"in))"
    r"|[误誤]提交|[暂暫][时時]|稍[后後]"
)
_REASON_IN_SUBJECT = (
    r",? (?=because |since |as it |due to )|[，,] ?(?=[^\x00-\x7f])|, (?=it )| [-—] "
)
# `Revert to X` names what stays, and `revert the last commit` names nothing.
_NOT_WHAT_WAS_TRIED = (
    r"(?i)\b(?:to|back|previous|last|recent|my|patch|commit|changes?|and)\b|\d{3}|[.;] |"
    r"^[到为為成至]|代[码碼]$"
)
_LEAD_IN = (
    r"(?i)^(?:(?:this is |it was )?(?:being )?revert\w* (?:this |it )?(?=because|since|"
    r"as ))?(?:because(?! of)|since|as(?= it| the)|reason(?: for revert)?:|unfortunately,?|"
    r"clearly|however,?|apparently|(?:it )?turn(?:s|ed) out(?: that)?) "
)
_THE_CHANGE = (
    r"(?i)^(?:th(?:is|at|e) (?:commit|change|patch|fix|PR)\b|th(?:is|at)(?= (?:\w+(?:ed|s)|broke|"
    r"made|did\S*)\b))"
)
_VERDICT = (
    r"(?i)regress(?!ion test)|\bcaus(?:e[sd]|ing)\b|\bdid(?:n't| not)\b|due to|too \w+|"
    r"\brequires\b|\bnever\b"
)
_CHATTER = (
    r"(?i)\b(?:i|my|let'?s|revert\w*|undo|sorry|discussed|fixes|commit message|we (?:need to|"
    r"should|will)|"
    r"(?:prior to|before) this|now)\b"
)
_NO_DETAIL = (
    r"(?i)\b(?:bro?e?a?k\w*|fail\w*|caus\w+|tests?|cases?|\w*builds?|regress\w+|issues?|problems?|"
    r"errors?|changes?|commit|this|that|some|several|numerous|many|work\w*|correct|approach|wrong)\b"
)
_SENTENCES_READ = 4


class Reverted(NamedTuple):
    ids: tuple[str, ...]  # As the message spells them, so perhaps abbreviated.
    subject: str  # Empty if the message does not quote it.


def reverted_by(message: str) -> Reverted | None:
    """What a commit says it undoes; None if it is no revert."""
    ids = tuple(re.findall(_NAMES_COMMIT, message))
    subject = message.partition("\n")[0]
    if quoted := re.match(rf'{_PREFIX}{_UNDO}:? ?["“「](.+)["”」]', subject):
        return Reverted(ids, quoted[1])
    if conventional := re.match(r"revert(?:\([^()]*\))?: (.+)", subject):
        return Reverted(ids, conventional[1])
    return Reverted(ids, "") if ids or re.match(_PREFIX + _UNDO, subject) else None


def revert_lessons(blocks: Sequence[Block], reverted: Reverted) -> list[Lesson] | None:
    """None if the subject does not say what was tried, so the message is read like any other."""
    subject = blocks[0].text
    undo = re.match(rf"{_PREFIX}{_UNDO}(?:\([^()]*\))?[:：]? ?", subject)
    if not undo:
        return None
    rest = subject[undo.end() :]
    if quoted := re.match(r'["“「](.+)["”」][ ,，:-]*', rest):
        tried, aside = quoted[1], rest[quoted.end() :]
    else:
        tried, *asides = re.split(_REASON_IN_SUBJECT, rest, maxsplit=1)
        aside = "".join(asides)
        if re.search(_NOT_WHAT_WAS_TRIED, tried) and not reverted.subject:
            return None
    if re.match(_UNDO + "|Reapply", tried) or any(re.search(_NO_VERDICT, b.text) for b in blocks):
        return []
    tried = plain_subject(tried).rstrip(".")
    # Bullets are most often the undone commit's own message, pasted in.
    told = [aside, *(block.text for block in blocks[1:] if block.form == "prose")]
    if any(map(has_chinese, told)):
        why, telling = _chinese_reason(told), True
        text = f"曾尝试「{tried}」，已回退：{why}"
    else:
        why, telling = _english_reason(told)
        text = f'Tried and reverted: "{tried}". {why}'
    if not why or len(tried) < 4 or has_link(tried):
        return []
    return [Lesson(text, "decision", "revert", importance=3 if telling else BACKGROUND)]


def _english_reason(told: Sequence[str]) -> tuple[str, bool]:
    """The reason, and whether it says more than `it broke the tests`."""
    from gitmem.mine.messages import cues
    from gitmem.mine.messages.english import Sentence

    texts = [text for block in told for text in sentences_of(without_links(block))]
    said: list[str] = []
    telling = False
    for text in texts[:_SENTENCES_READ]:
        text = re.sub(_LEAD_IN, "", text)
        one = Sentence(re.sub(_THE_CHANGE, "It", text))
        explains = (
            one.hazard
            or one.must
            or one.uses(cues.SURPRISE)
            or one.uses(cues.FAULT)
            or re.search(_VERDICT, text)
        )
        if (
            one.broken
            or one.order
            or one.uses(cues.TRIVIAL)
            or re.search(_CHATTER, text)
            or not explains
        ):
            continue
        if len(said) < 2 and sum(map(len, said)) + len(text) <= MAX_REASON:
            said.append(as_sentence(one.text))
            gist = re.sub(_NO_DETAIL, "", text)
            particular = one.named or one.outside or Sentence(gist).hazard
            detailed = particular or len(re.findall(r"[A-Za-z]{4,}", gist)) >= 4
            telling |= detailed and not one.fleeting
    return " ".join(said), telling


def _chinese_reason(told: Sequence[str]) -> str:
    from gitmem.mine.messages.chinese import HAZARD

    cue = (
        r"因[为為]|由[于於]|[导導]致|造成|引[发發起]|否[则則]|原因|不(?:支[持援]|兼容|相容)|"
        r"[无無]法|[会會]"
    )
    cue += f"|{HAZARD}|性能|[太变變]慢"
    said = next((text for text in told if re.search(cue, text) and len(text) <= MAX_REASON), "")
    return as_sentence(re.sub(r"^(?:因[为為]|由[于於]|原因[:：是]?)\s*", "", said))
