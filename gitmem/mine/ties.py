"""A comment that ties its file to another, shown at the other, where nobody would see it.

`# Keep in sync with db.py` in worker.py gives a card at db.py, unless db.py points back already.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence, Set
from functools import cache, partial
from itertools import islice
from typing import NamedTuple

from gitmem.cards.card import Card
from gitmem.cards.likeness import words_of
from gitmem.code.comments import Comment, comments_in
from gitmem.code.paths import generated_notice, is_doc, is_fixture, is_test
from gitmem.code.source import Source
from gitmem.code.syntax import syntax_of
from gitmem.git.log import Commit
from gitmem.mine.batch import Batch, Candidate, Tree, credited, listed
from gitmem.verify.capture import capture

# Not `If you change this, update X`: that is a duty at the comment, and asks nothing at X.
_BINDS = (
    r"(?i)\b(?:keep|kept|stays?|remains?|must be|should be|needs? to be|ha(?:s|ve) to be)\b.{0,80}"
    r"\b(?:in (?:synch?|step|lockstep)|synced|synchroni[sz]ed|consistent with)\b"
    r"|\b(?:must|should|needs? to|ha(?:s|ve) to) (?:always |exactly |also )?"
    r"(?:match|mirror|agree|be (?:the same|identical))\b"
    r"|\b(?:is|are) (?:duplicated|mirrored) in\b"
    r"|保持(?:同步|一致)|同步(?:修改|更新|调整|調整)|必[须須].{0,60}一致"
)
_LAPSED = r"(?i)\b(?:no longer|not|n't)(?: be| need to be| have to be)? (?:kept?|in sync)|\bTODO\b"
_LAPSED += r"|\bso (?:that )?[^.,]+ stays?\b|in sync with [\w ]+ by (?!hand)"  # By itself.
_COPIED = r"(?i)^\W*(?:\w+: )?(?:this|it)(?: \w+)? is (?:duplicated|mirrored) in\b"
_SYMBOL = r"(?a)\b(?=\w{8})(?:[A-Za-z][A-Za-z0-9]*(?:_[A-Za-z0-9]+)+|\w+[a-z][A-Z]\w+)\b"
_SENTENCE_END = r"(?<!\be\.g\.)(?<!\bi\.e\.)(?<=[.!?])\s+(?=[A-Z`])|(?<=[。！])(?=.)"
_CODE_LINE = (
    r"""^["'].*["'],?$|[\[\]{}]$|^[\w.\[\]-]+ ?[:+]?= |^\$ |@v?\d|^[\w.]+\(.*\);?$"""
    r"|^(?:- )?[a-z][\w-]*: \S+$|^[\w-]+[=<>~]=\d|^(?:import|from|#?include) \S+(?: import |;?$)"
)
_UNFINISHED = r"(?i)\b(?:with|in|and|or|the|of|to|as|from|match|mirror):?$"
_MAX_QUOTE = 260
_REACH = 120  # Characters before the words that tie.
_MAX_BOUND_FILES = 3
_MAX_PER_FILE = 10  # A file with more has a convention, which one more card would not teach.


class _Tie(NamedTuple):
    path: str
    comment: Comment
    quote: str


def candidates(batch: Batch, gained: dict[str, set[int]]) -> Iterator[Candidate]:
    """`gained` has, for each file, the new lines with a tie word."""
    tree = batch.tree
    # A test that falls out of step says so by failing.
    paths = [path for path in gained if not (is_test(path) or is_fixture(path))]
    ties = [tie for path in paths for tie in islice(_ties(path, gained[path], tree), _MAX_PER_FILE)]
    tree.skipped.look_up(tie.path for tie in ties)
    ties = [tie for tie in ties if tie.path not in tree.skipped]
    named = {tie: _files(tie, tree) for tie in ties}
    symbols = {tie: _symbols(tie, tree) for tie in ties}
    homes = tree.checkout.search({symbol for some in symbols.values() for symbol in some})
    for tie, some in symbols.items():
        found = {name: [p for p in homes[name] if p != tie.path and not is_doc(p)] for name in some}
        only = ((name, paths[0]) for name, paths in found.items() if len(paths) == 1)
        coded = (p for name, p in only if Source(tree.read(p), syntax_of(p)).has_word(name))
        named[tie] = named[tie] or list(dict.fromkeys(coded))
        if not all(found.values()):  # The comment is out of date: it names code that has gone.
            named[tie] = []
    tree.skipped.look_up(path for paths in named.values() for path in paths)
    remarks = cache(partial(_remarks, tree))
    alike: dict[tuple[frozenset[str], tuple[str, ...]], list[_Tie]] = {}
    for tie in ties:
        name = posixpath.basename(tie.path).lower()
        bound = tuple(p for p in named[tie] if _is_edited(p, tree) and name not in remarks(p))
        if bound and len(named[tie]) <= _MAX_BOUND_FILES:
            alike.setdefault((words_of(tie.quote), bound), []).append(tie)
    for (_, bound), same in alike.items():
        same = list({tie.path: tie for tie in reversed(same)}.values())[::-1][:_MAX_BOUND_FILES]
        needs = [change for tie in same for change in batch.changes[tie.path]]
        yield Candidate(needs, partial(_cards, batch, same, bound))


def _ties(path: str, lines: Set[int], tree: Tree) -> Iterator[_Tie]:
    text = tree.read(path)
    text = text.partition("\n#[cfg(test)]\nmod ")[0]  # Rust keeps a file's tests at its end.
    for comment in comments_in(path, text) if generated_notice(text) is None else ():
        is_new = not lines.isdisjoint(range(comment.first, comment.last + 1))
        if is_new and (quote := _binding_sentence(comment)):
            yield _Tie(path, comment, quote)


def _sentences(comment: Comment) -> list[str]:
    """The comment's sentences. Code among them, such as a list or a command, is left out."""
    runs: list[list[str]] = [[]]
    for line in comment.lines:
        is_awaited = runs[-1] and re.search(_UNFINISHED, runs[-1][-1])
        if is_awaited or not re.search(_CODE_LINE, line):
            runs[-1].append(line)
        else:
            runs.append([])
    texts = (comment._replace(lines=tuple(run)).text for run in runs)
    return [sentence for text in texts for sentence in re.split(_SENTENCE_END, text)]


def _binding_sentence(comment: Comment) -> str:
    """The words with which a comment says that something else must follow this code; or none."""
    said = _sentences(comment)
    for index, sentence in enumerate(said):
        if len(sentence) <= _MAX_QUOTE and re.search(_BINDS, sentence):
            # "Copied from x.c. Keep them in sync." names the file one sentence earlier.
            alone = re.search(r"(?a)\w[./]\w", sentence) or re.search(_SYMBOL, sentence)
            leans_back = re.search(r"(?i)\b(?:them|they|both|two|these|it|this)\b", sentence)
            quote = (
                sentence
                if alone or not leans_back
                else " ".join(said[max(index - 1, 0) : index + 1])
            )
            return "" if len(quote) > _MAX_QUOTE or re.search(_LAPSED, sentence) else quote
    return ""


def _near_words(quote: str) -> str:
    """The part of a quote that can name the other side. A long comment names much else."""
    binds = re.search(_BINDS, quote)
    start = binds.start() if binds else 0
    if not quote.isascii() and (clause := re.search(r"[^，；。]*$", quote[:start])):
        return clause[0] + re.split("[，；。]", quote[start:])[0]
    return quote[quote.rfind(" ", 0, max(start - _REACH, 0)) + 1 :]


def _files(tie: _Tie, tree: Tree) -> list[str]:
    """The files that the comment names, less any that the code it speaks of has left."""
    words = _near_words(tie.quote)
    files = tree.files_named(words, tie.path)
    symbols = re.findall(_SYMBOL, re.sub(r"\S*/[\w./-]*|\w+\.\w{1,4}\b", "", words))
    theirs = [name for name in symbols if tree.read(tie.path).count(name) == 1]
    return [path for path in files if not theirs or any(n in tree.read(path) for n in theirs)]


def _symbols(tie: _Tie, tree: Tree) -> list[str]:
    """Names in the comment that its own file does not otherwise use."""
    names = re.findall(_SYMBOL, _near_words(tie.quote))
    return [name for name in names if tree.read(tie.path).count(name) == 1]


def _remarks(tree: Tree, path: str) -> str:
    """What a file says in words, in lower case. Prose, and data without comments, is all words."""
    text = tree.read(path)
    comments = () if is_doc(path) else comments_in(path, text)
    return (" ".join(comment.text for comment in comments) or text).lower()


def _is_edited(path: str, tree: Tree) -> bool:
    """Whether people edit the file by hand, and no failing test would remind them."""
    text = tree.read(path)
    is_own = bool(text) and path not in tree.skipped and not is_test(path)
    return is_own and generated_notice(text) is None


def _cards(batch: Batch, same: Sequence[_Tie], bound: tuple[str, ...]) -> Iterator[Card]:
    commits = {tie: commit for tie in same if (commit := _commit_that_added(batch, tie))}
    if not commits:
        return
    read, (path, comment, quote) = batch.tree.read, next(iter(commits))
    subject = _subject(read(path).split("\n"), comment)
    if re.search(_COPIED, quote) and not any(_bare(subject) in _bare(read(p)) for p in bound):
        return  # The copy that the comment speaks of has since gone.
    place = f" at `{subject}`" if subject and subject not in quote else ""
    quote = re.sub(r"(?i)^(?:note|warning|important|nb|注意)\s*[:：!-]+\s*", "", quote)
    files = listed(tie.path for tie in commits)
    anchors = (capture(t.path, read(t.path), t.comment.first, t.comment.last) for t in commits)
    card = Card(
        f'This file is tied to {files}, where a comment{place} says: "{quote}"',
        kind="constraint",
        origin="comment",
        paths=bound,
        anchors=tuple((anchor,) for anchor in anchors),
    )
    yield credited(card, *commits.values())


def _bare(text: str) -> str:
    """`has_type` and `hasType` are one name in two languages."""
    return text.lower().replace("_", "")


def _commit_that_added(batch: Batch, tie: _Tie) -> Commit | None:
    """None if the comment is older than the batch, or newer."""
    lines, text = tie.comment.lines, batch.tree.text
    key = max(lines, key=lambda line: (line in tie.quote, line[-20:] in tie.quote, len(line)))
    for commit, change in reversed(batch.changes[tie.path]):
        if key in text(change.new_blob):
            return None if change.status != "R" and key in text(change.old_blob) else commit
    return None


def _subject(lines: Sequence[str], comment: Comment) -> str:
    """The name that the commented line defines, so that the comment's "this" has a meaning."""
    before = lines[comment.first - 1].partition(comment.lines[0])[0]
    code = before if re.search(r"\w", before) else "".join(lines[comment.last : comment.last + 1])
    defined = r"\b(?:class|def|fn|func|function|enum|struct|type|interface|define|const) +(\w+)"
    assigned = r"(\w[\w-]*)(?:\[\w*\])?\"? *(?::[^=]*)?[=:](?![=:])"
    found = re.search(assigned, code.partition("(")[0]) or re.search(defined, code)
    return found[1] if found and len(found[1]) > 2 else ""
