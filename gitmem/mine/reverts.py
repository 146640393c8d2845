"""Reverts that say why: what was tried, and what went wrong."""

import re
from collections.abc import Iterator, Sequence

from gitmem.cards.card import Card
from gitmem.code.paths import is_doc
from gitmem.git.diffs import FileDiff
from gitmem.git.log import Commit, read_commits, walk
from gitmem.history.commits import WINDOW
from gitmem.history.kinds import reverted_by
from gitmem.mine.batch import Batch, Candidate, credited
from gitmem.mine.labels import lessons_in
from gitmem.mine.message import (
    Form,
    as_sentence,
    has_chinese,
    has_link,
    passages_of,
    plain_subject,
    sentences_of,
    without_links,
)
from gitmem.mine.place import Placer, Topic, candidates_for, files_by_evidence, files_by_name

_LONGEST_REASON = 300
# The change will be back, or went in by a slip: neither says that the idea was bad.
_NO_VERDICT = (
    r"(?i)\b(?:by (?:mistake|accident)|accidental|prematur|too (?:early|soon)|wrong branch|"
    r"not ready|"
    r"(?:more|further) work|re-?land|re-?appl|for now|temporar|after the release|next release|"
    r"no longer (?:need|necess|requir)|not needed any|(?:now|been|is|was) fixed|fixed (?:upstream|"
    r"in))"
    r"|[误誤]提交|[暂暫][时時]|稍[后後]"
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
_WENT_WRONG = (
    r"(?i)\b(?:regress(?!ion test)|caus|break|broke|crash|corrupt|deadlock|fail|hang|leak|lose|lost"
    r"|race|slow|stale|unsafe|incompatib|result|too \w|due to|requires|never|cannot|can't|"
    r"(?:did|does)(?:n't| not))"
    r"|因[为為]|由[于於]|[导導]致|造成|引[发發起]|不(?:支[持援]|兼容|相容)|[无無]法|死[锁鎖]|[泄洩][漏露]"
    r"|[丢丟]失|失[败敗]|崩|超[时時]|[太变變]慢"
)
_CHATTER = (
    r"(?i)\b(?:i|my|let'?s|revert\w*|undo|sorry|discussed|above|fixes|commit message|"
    r"we (?:need to|may|should|will)|(?:prior to|before) this|now)\b"
)
# `It broke some tests` has nothing else, and tells nobody what to look out for.
_NO_DETAIL = (
    r"(?i)\b(?:bro?e?a?k\w*|fail\w*|caus\w+|tests?|cases?|\w*builds?|regress\w+|issues?|problems?|"
    r"errors?|changes?|commit|this|that|some|several|numerous|many|work\w*|correct|approach|wrong|"
    r"which|with|when|because|seems?|have|been|ci)\b"
)
_AGAIN = (
    r"(?i)^(?:re-?(?:land|apply|do)\b|重新(?:提交|合入|应用))[:：]?|\(#\d+\)|\((?:take|try|v) ?\d\)"
)
_SENTENCES_READ = 4


def candidates(batch: Batch) -> Iterator[Candidate]:
    later: set[str] = set()  # The subjects, and the undone ids, of newer commits.
    commits = []
    for commit in batch.commits:
        undone = reverted_by(commit.message)
        is_back = undone and not later.isdisjoint((_bare(undone.subject), commit.id[:7]))
        if undone and not is_back and lesson_in(commit.message) and not lessons_in(commit.message):
            commits.append(commit)
        later.add(_bare(commit.subject))
        if undone and commit.id[:7] not in later:
            later.update(short[:7] for short in undone.ids)
    return candidates_for(batch, commits, _cards)


def _bare(subject: str) -> str:
    """What a change and its second attempt share: `Reland "Pool (#12)"` gives `pool`."""
    return re.sub(_AGAIN, "", subject).strip(" \"'.").lower()


def lesson_in(message: str) -> Card | None:
    """`Revert "Share the pool"` and `It deadlocks under load.` give one lesson that says both."""
    undone, passages = reverted_by(message), passages_of(message)
    if not undone or any(re.search(_NO_VERDICT, passage.text) for passage in passages):
        return None
    title = _title(undone.subject)
    if len(title) < 4 or has_link(title) or re.match("(?i)revert|reapply", undone.subject):
        return None
    aside = passages[0].text.partition(undone.subject)[2].lstrip('"”」 ,，:-')
    # Bullets are most often the undone commit's own message, pasted in.
    if not (why := _reason([aside, *(p.text for p in passages[1:] if p.form is Form.PROSE)])):
        return None
    text = (
        f"曾尝试「{title}」，已回退：" if has_chinese(why) else f'Tried and reverted: "{title}". '
    )
    return Card(text + why, "decision", origin="revert")


def _title(subject: str) -> str:
    return plain_subject(subject).rstrip(".")


def _reason(told: Sequence[str]) -> str:
    """Up to two sentences on what went wrong; empty unless they give some detail."""
    sentences = [part for text in told for part in sentences_of(without_links(text))]
    said: list[str] = []
    for sentence in sentences[:_SENTENCES_READ]:
        sentence = re.sub(_THE_CHANGE, "It", re.sub(_LEAD_IN, "", sentence))
        fits = len(said) < 2 and sum(map(len, said)) + len(sentence) <= _LONGEST_REASON
        is_whole = not (has_link(sentence) or sentence.endswith((":", "?")))
        explains = re.search(_WENT_WRONG, sentence) and not re.search(_CHATTER, sentence)
        if fits and is_whole and explains:
            said.append(
                as_sentence(re.sub(r"^(?:因[为為]|由[于於]|原因[:：是]?)\s*", "", sentence))
            )
    detail = re.sub(_NO_DETAIL, "", " ".join(said))
    is_telling = len(re.findall(r"\w{4,}", detail)) > 1 or re.search(
        r" [A-Z`]|[^\x00-\x7f]", detail
    )
    return " ".join(said) if is_telling else ""


def _cards(placer: Placer) -> list[Card]:
    commit, card = placer.commit, lesson_in(placer.commit.message)
    if not card or placer.is_all_skipped or not _was_tried(commit, placer):
        return []
    topic = Topic(card, commit.subject)
    if not (found := placer.evidence(topic)):
        card = card._replace(paths=files_by_name(commit, topic, placer.files))
    elif is_doc(found[0].diff.path):
        return []
    else:
        card = card._replace(paths=files_by_evidence(found, topic))
        if found[0].first:
            card = placer.if_still_supported(card, topic, found)
    if card and card.paths and (card := _until_relanded(card, placer)):
        return [credited(card, commit)]
    return []


def _was_tried(commit: Commit, placer: Placer) -> bool:
    """`revert: remove X` may undo the removal of X, or be that removal. Only history can tell."""
    if re.search('["“「]', commit.subject):
        return True
    repo = placer.tree.repo
    earlier = read_commits(repo, list(walk(repo, commit.id, limit=WINDOW))[1:], changes=False)
    return _title(commit.subject) in {_title(other.subject) for other in earlier}


def _until_relanded(card: Card, placer: Placer) -> Card | None:
    """The card, set to lapse when a line that the revert took out comes back; None if it has."""
    diffs = filter(None, map(placer.diff, placer.commit.changes))
    marks = [(diff.path, line) for diff in diffs if (line := _telltale(diff))]
    if not marks:
        return card
    path, line = min(marks, key=lambda mark: mark[0] not in card.anchored_paths)
    if line in placer.tree.read(path):
        return None
    return card._replace(requires=(f"!text:{path}:{line}",))


def _telltale(diff: FileDiff) -> str:
    """The most distinctive line of code that the revert took out of a file."""
    if ":" in diff.path:  # `requires` could not name it.
        return ""
    removed = (line.strip() for hunk in diff.hunks for line in hunk.removed)
    code = [line for line in removed if 8 <= len(line) <= 120 and re.match(r"\w.*\w", line)]
    code.sort(key=lambda line: (not re.search("[=(]", line), -len(set(re.findall(r"\w+", line)))))
    return next((line for line in code if line not in diff.new_text and "`" not in line), "")
