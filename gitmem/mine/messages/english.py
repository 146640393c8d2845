"""What one English sentence is doing: stating a rule, a limit or a reason, or telling a story."""

from __future__ import annotations

import re
from functools import cached_property

from gitmem.mine.messages import cues
from gitmem.mine.messages.wording import has_link, is_balanced, names_in

# Code and quotations say nothing about the sentence's own grammar.
_QUOTED = r'`[^`]*`|"[^"]*"|\b[\w.:]+\(\)|(?<!\w)--\w[\w-]*'
_TOKEN = re.compile(r"\w+(?:['./-]\w+)*|[,.]")
_FALSE_CUES = re.compile(
    r"\b(?:since (?=v?\d|then|commit|version)|(?:do|or|doing) so\b|so (?:far|much|many|on|long)\b"
    r"|as (?:well|in|\w+ed)\b|needs? to be (?:fixed|updated)|shouldn't be (?:too|an?|any|much)\b)"
)
_LEADING_CLAUSE = re.compile(r"(?:when|if|on|in|for|with|before|after|to|since|because) [^,]+, ")
# `Check if the cache needs to grow` and `we need to` lay nothing down.
_NO_NORM = (
    r"\b(?:if|whether|which|(?<!so )(?<!nt )that|when|where|(?<!, so )we)(?: \w+){0,4}? "
    r"(?:needs?|has|have)\b"
    r"|\bwhich (?:\w+ ){0,3}must\b|\bin which [^,]*must\b"
    r"|\b(?:would\S*|only|also|the|not|\w+n't) (?:\w+ly |also )?(?:needs?|have) to\b"
)
# `Avoid a memory leak` is `fix a memory leak`, and `skip the flaky test` will not last.
_REPAIR = (
    r"avoid (?!\w+ing\b)(?:[\w-]+ ){0,3}[\w-]*"
    r"(?:leak|flow|crash|warning|error|behaviou?r|free|loop|race|deref|deadlock|panic|issue|attack)"
    r"|(?:do not|don't) (?:panic|crash|fail|leak|hang|error)\b|resolve .*(?:error|failure|issue)"
    r"|(?:ignore|mark) (?:\w+ ){0,2}(?:test ?\d|flaky|failing)|skip .*(?:\btests?\b|flaky)"
)
_REPORT = (
    r"(?:this (?:also )?)?(?:add|fixe|update|remove|rename|switche|rework|move|introduce|implement|"
    r"resolve|replace|migrate|refactor|enable)s (?!(?:to|are|of|in|from)\b)|"
    r"(?:added|updated|removed|renamed|moved|changed|replaced) |[\w./-]+: [a-z]"
)
_FIRM_OPENINGS = ("always ", "never ", "do not ", "don't ")
_WE_MODAL = ("we can", "we must ", "we need ", "we should", "we have ")
_CAUSE = r"\w (?:, )?(?:because(?! of)|since|otherwise|or else|, as) (?:\S+ ){3}"
_NO_CHOICE = (
    r"(?:add|adjust|bump|change|clean|correct|delete|document|drop|fix|improve|merge|refactor|"
    r"release|remove|rename|revert|skip|test|update|upgrade|wip|\w+(?:ed|ing))(?:e?s)?\b"
)
_SO_THAT_NOT = r"(?<!,) so (?:\S+ ){1,7}(?:can't|cannot|never|do not|does not|don't|doesn't|won't) "
_NOUN_FIRST = (
    r"only \w+ed\b|never \w+ing\b|\S+ (?:\w+ )?(?:is|are|was|has|have|must|can|of|may|should|"
    r"needs?)\b|do (?!not)|use (?:in|as|for) |\S+:"
)
# The world outside the repository, which a commit cannot have changed.
_OUTSIDE = (
    r"\b(?:Windows|Win32|macOS|Darwin|Linux|Unix|\w+BSD|Solaris|AIX|Android|iOS|Cygwin|MSYS2?|POSIX|"
    r"RFC ?\d+|C89|C99|MSVC|PyPy|CPython|Safari|Chrome|Firefox|GitHub|Docker|Apple|"
    r"(?i:mingw|clang|gcc|glibc|musl|compilers|browsers|kernel|linker|upstream|third-party|"
    r"\d\d-bit|big-endian|the (?:spec|specification|standard)|(?:older|newer) \w+|"
    r"some (?:platforms|systems|servers|clients|versions|implementations)))\b"
    r"|\b[A-Za-z][\w-]+ (?:[<>]=? ?)?v?\d+\.\d+"
)
_ACTIVE = r"(?<!\bis )(?<!\bare )(?<!\bbe )(?<!\bnot )(?<!\bbeing )\b"
_PAST = (
    r"\b(?:was|were|had|did|could)(?:n't)?\b|\b(?:has|have) (?:\w+ )?(?:been|\w+[^e]ed)\b|"
    rf"{_ACTIVE}(?:became|broke|came|fell|gave|got|grew|hid|led|meant|ran|saw|spun|took|went|wrote|"
    r"threw|began|caused|failed to|resulted|happened|worked|crashed|tried|stayed|won(?!')|"
    r"used (?:-?\d+|NAME)|(?:only|never|silently|always) \w{2,}[^e\W]ed(?= (?:for|over|on|when|"
    r"if)\b)|"
    r"(?:\w{2,}[^e\W]ed|made|left|kept|built|lost|sent|held|found) "
    r"(?:the|an?|it|its|them|their|every|each|all|any|no|that|this|only|both|NAME))\b|"
    r"\b(?:we|it|they|which|this|that|NAME) (?:never |then |also |always |\w+ly )?\w{2,}[^e\W]ed\b"
)
_POINTS_BACK = (
    r"^(?:that|such|it|its|it's|they|their|both|either|neither|each|all|one|which|so|then|instead|and|or|"
    r"otherwise|thus|hence|therefore|though|plus|besides|meaning|similarly|likewise|additionally|"
    r"furthermore|moreover|further|finally|first(?:ly)?|second(?:ly)?|third|next|rather|same|even|"
    r"especially|specifically|namely|e\.g|i\.e|for (?:example|instance)|in (?:addition|other|turn|"
    r"fact|practice|some cases)|as a result|because of|there|others?|the (?:other|same|rest|result|"
    r"idea|goal|reason|point|two|three|first|second|last|only|check|test|code|function|option|value|"
    r"error|logic|condition|flag|field|variable|macro|call|job|script|file|warning|message|solution|"
    r"workaround|helper|filter|guard)|\w+ the (?:error|warning|check|test|result|value))\b(?! NAME)"
    r"|\b(?:this|these|those|here|(?:above|below)(?! \d| NAME| an? | the )|former|latter|"
    r"such(?! as)|said|the same \w+ to|"
    r"(?:in|for|of|with|from|at|on|to|do|does|doing) that)\b|^(?:(?!because |"
    r"since )\S+ ){1,3}(?:it|them|they|its|"
    r"their)\b"
    r"|^\w+ing it\b|\binstead\b(?! of)|^(?:in|on|starting|under|with) [^,]+, (?:it|they)\b|"
    r"^\w+ both\b(?!.* and )|\bis then\b"
)
_DUMMY_IT = r"\bit(?: is|'s)(?: not)? (\w+) (that|to)\b"
_VERB = (
    r"\b(?:is|are|be|has|have|do|can|cannot|can't|may|might|must|should|will|won't|would|need|"
    r"require|don't|doesn't|isn't|aren't|was|were|had|did|\w{2,}[^s\W]s|\w+ed)\b"
)
_FRAGMENT = (
    r"(?:since|because|as|for|by|in|on|with|without|when|if|while|where|after|before|due|like|from|"
    r"via|unless|until|not)\b[^,]*$|[\w./-]+: |\w+s (?:the|an?|it|us|for|to|use|sure)\b|"
    r"\w+ed (?:the|an?|by|to|in|on|with|for|from)\b|"
    r"(?:to|so|important|except|similar|bumps|guards|returns|avoids|prevents|makes|allows|adds|removes|requires|"
    r"needs|uses|keeps|ensures|causes|saves|reduces|improves|triggers|helps|works|happens|can|cannot|"
    r"must|need|should|will|would|may|does|doesn't|is|was|seen|made|found|added|removed|changed|"
    r"(?:replac|revert|add|remov|dropp|fix|mak|allow|keep|sav|avoid)ing(?!.* (?:is|can|will|"
    r"would) ))\b"
)
_FLEETING = (
    r"(?i)\btests?[_ ]?\d|\b\d{3,4},? \d{3,4}\b|\bflak[ey]|\bsporadic|\bslated\b|\bupcoming\b|"
    r"^skip .*\b(?:due to|as it)\b|\bjobs? (?:sometimes|fails?)\b|\bfailing (?:tests?|jobs?)\b"
    r"|\bsometimes (?:doesn't|fails?|hangs?)\b|\bdeprecated\b"
)
_CUT_OFF = (
    r"(?:[:?,]|\.\.\.|\b(?:the|an?|to|for|of|and|or|like|as|with|in|requires|e\.g\.))$|^\(|^\S+$|"
    r"\.\.\. |^e\.?g\b"
    r"|\.\)\.?$|, see\.$|:\d+\b|\bline \d\d"
)


class Sentence:
    """Most sentences have no cue at all, so the costlier questions are asked only on demand."""

    def __init__(self, text: str, *, is_subject: bool = False, amid_story: bool = False) -> None:
        self.text = text
        self.amid_story = amid_story  # Cut from a sentence that goes on in the past tense.
        masked = re.sub(_QUOTED, "\0", text) if re.search('[`"(-]', text) else text
        self._plain = plain = masked.lower().replace("’", "'").replace("\0", "NAME")
        tokens = _TOKEN.findall(_FALSE_CUES.sub("", plain))
        self._words = frozenset(tokens), f" {' '.join(tokens)} "
        clause = _LEADING_CLAUSE.match(plain)
        self._main = plain[clause.end() :] if clause else plain
        self.reason = self.uses(cues.REASON)
        self.argued = self.reason and re.search(_CAUSE, self._words[1]) is not None
        # `We use X because Y` is as good as an order.
        if self.argued and not self._main.startswith(_WE_MODAL):
            self._main = self._main.removeprefix("we ")
        self.hazard = self.uses(cues.HAZARD)
        self.limit = self.uses(cues.LIMIT)  # What something does not do, or needs.
        self.must = self.uses(cues.MUST)
        self.norm = self.must or self.uses(cues.NEED)  # What has to be.
        if self.norm:
            rest = _TOKEN.findall(re.sub(_NO_NORM, "", self._words[1]))
            words = frozenset(rest), f" {' '.join(rest)} "
            self.must = cues.MUST.used_in(*words)
            self.norm = self.must or cues.NEED.used_in(*words)
        self.norm |= self.argued and plain.startswith(("we can't ", "we cannot "))
        # `X cannot go yet, as clients still send it` states a condition, not a moment.
        if self.norm and self.argued:
            kept = [word for word in tokens if word not in ("still", "yet")]
            self._words = frozenset(kept), f" {' '.join(kept)} "
        # An imperative that can be obeyed again.
        self.order = self._main.startswith("make sure ") or (
            self._starts_with(cues.LASTING_VERBS) and not re.match(_REPAIR, self._main)
        )
        # Any choice that a subject argues for is one, whatever its verb.
        if is_subject and self.argued and not self.order:
            self.order = not (re.match(_NO_CHOICE, self._main) or re.match(_NOUN_FIRST, self._main))

    def _starts_with(self, verbs: cues.Vocabulary) -> bool:
        return self._main.partition(" ")[0] in verbs.words and not re.match(_NOUN_FIRST, self._main)

    def uses(self, vocabulary: cues.Vocabulary) -> bool:
        return vocabulary.used_in(*self._words)

    @cached_property
    def guides(self) -> bool:
        return self.order and self._starts_with(cues.GUIDING_VERBS)

    @cached_property
    def is_firm(self) -> bool:
        """Lays something down in so many words: `never`, `do not`, `has to`."""
        return self.norm or (self.order and self._main.startswith(_FIRM_OPENINGS))

    @cached_property
    def is_step(self) -> bool:
        return self.order and self._starts_with(cues.STEP_VERBS)

    @cached_property
    def warns(self) -> bool:
        """Says what would happen without the rule."""
        return self.uses(cues.UNLESS) or re.search(_SO_THAT_NOT, self._plain) is not None

    @cached_property
    def fleeting(self) -> bool:
        """Is about one test or job, and its troubles of the day."""
        return re.search(_FLEETING, self.text) is not None

    @cached_property
    def outside(self) -> bool:
        return re.search(_OUTSIDE, self.text) is not None

    @cached_property
    def named(self) -> bool:
        return bool(names_in(self.text))

    @cached_property
    def past(self) -> bool:
        return re.search(_PAST, self._plain) is not None

    @cached_property
    def reports_the_change(self) -> bool:
        changes = self._starts_with(cues.CHANGING_VERBS) or self._starts_with(cues.LASTING_VERBS)
        reports = (changes and not self.order) or re.match(_REPORT, self._main) is not None
        return reports or self.uses(cues.THE_CHANGE)

    @cached_property
    def narrates(self) -> bool:
        """Speaks of the change, its author or its moment."""
        return self.uses(cues.NARRATION) or self.reports_the_change

    @cached_property
    def fragment(self) -> bool:
        """Has no subject or no verb."""
        whole = re.search(_VERB, self._plain) and not re.match(_FRAGMENT, self._main)
        return not (self.order or whole)

    @cached_property
    def points_back(self) -> bool:
        return re.search(_POINTS_BACK, re.sub(_DUMMY_IT, r"being \1 \2", self._plain)) is not None

    @cached_property
    def broken(self) -> bool:
        """Cut off, a question, or leaning on a link."""
        cut_off = re.search(_CUT_OFF, self._plain) is not None
        return cut_off or has_link(self.text) or not is_balanced(self.text)

    @cached_property
    def timeless(self) -> bool:
        return not (self.uses(cues.TRIVIAL) or self.narrates or self.past or self.broken)

    @cached_property
    def stands_alone(self) -> bool:
        return self.timeless and not (self.fragment or self.points_back)

    @property
    def has_cue(self) -> bool:
        return self.reason or self.hazard or self.limit or self.norm
