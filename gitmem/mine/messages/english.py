"""What one English sentence is doing: stating a rule, a limit or a reason, or telling a story."""

from __future__ import annotations

import re
from typing import NamedTuple

from gitmem.mine.messages.wording import has_link, is_balanced, names_in


def _any(words: str) -> re.Pattern[str]:
    """A pattern for any of these words or phrases; `~` stands for a space."""
    return re.compile(r"\b(?:" + "|".join(words.split()).replace("~", " ") + r")\b")


# An order with one of these verbs still makes sense once the change is made.
_LASTING = _any(
    """use keep treat skip always never avoid do~not don't only prefer require ensure make~sure wait
    reuse call check ignore pass set run force return reject guard limit cap hold free close clear
    reset flush initiali[sz]e init create read write store compare match escape quote pin omit leave
    preserve retain defer lock validate cast send fetch install link include resolve raise emit
    bound filter refuse deny block strip normali[sz]e parse copy zero release restrict gate
    exclude assume fail retry sort order attach apply look compute verify honou?r respect encode
    decode open load import define declare mark wrap allocate put build consider schedule spawn"""
)
_CHANGING = _any(
    """add remove drop fix rename move replace update refactor bump change switch make introduce
    implement improve delete revert restore convert extract split merge simplify clean tidy document
    adjust adapt sync rework rewrite reduce increase extend enable disable take thread allow support stop start let try
    test show mention clarify correct migrate upgrade port provide handle address bring get give
    turn re-\\w+ de-\\w+ reorder tweak silence work see note thanks? expose deprecate prevent report
    log print detect cover pull push grow shrink unify inline follow route"""
)
_NORM = _any(
    """must should~(?:not|never|always|only) shouldn't(?!~be~(?:too|a|an|any|much)\\b) may~only
    (?:is|are)~not~allowed (?:important|essential|crucial)~(?:that|to) on~purpose intentionally
    deliberately (?:is|are)~intentional by~design (?<!we~)(?:needs?|has|have)~to(?!~be~(?:fixed|updated))"""
)
# `Check if the cache needs to grow` lays nothing down.
_CONDITION = re.compile(
    r"\b(?:if|whether|which|that|when|where)\b(?<!so that)(?: \w+){0,4} (?:must|needs?|has|have)\b"
)
_FIRM = _any("always never only do~not don't instead~of rather~than before after prefer keep treat")
_LIMIT = _any(
    """cannot can't can~not does~not doesn't do~not don't will~not won't never only(?!~code) lacks? rejects?
    refuses? ignores? expects? assumes? treats? relies~on depends~on (?:is|are)~not isn't aren't
    ha(?:s|ve)~no silently unsupported incompatible undefined forbids? mandates? defaults~to
    may~(?:be|return|change|contain) can~(?:be|return|contain) rather~than needs? requires? we~have~to"""
)
_REASON = _any(
    """because since(?!~(?:v?\\d|then|commit|version|the~(?:start|beginning))) otherwise or~else
    so~that (?<!~do~)(?<!~or~)(?<!doing~)so(?!~(?:far|much|many|on|long)) therefore thus hence
    due~to to~(?:avoid|prevent|ensure|preserve|guarantee) (?<=,~)as(?!~(?:well|in|\\w+ed)\\b)
    as~(?:it|they|this|that|there|otherwise) which~(?:means|breaks|causes|would|makes|can|leads)
    (?<=,~)(?:causing|preventing|making|leaving|breaking) would"""
)
_HAZARD = _any(
    """break\\w* broken? crash\\w* leak\\w* hang(?:s|ing)? deadlock\\w* rac(?:e|es|y|ing) corrupt\\w*
    overflow\\w* underflow\\w* fail\\w* los(?:e|es|t|ing|s) stale undefined unsafe \\w+-safe silently
    wrong\\w* incorrect\\w* segfault\\w* panic\\w* flak\\w+ starv\\w+ stall\\w* block(?:s|ed|ing) spin\\w*
    forever infinite\\w* indefinitely clobber\\w* overwrit\\w+ destroy\\w* truncat\\w+ inject\\w*
    bypass\\w* insecure secur\\w+ attack\\w* credentials? use-after-free double-free uninitiali[sz]ed
    invalid\\w* reject\\w* conflict\\w* collid\\w+ collisions? circular cycles? mismatch\\w* twice
    spurious\\w* unreliable incompatib\\w+ compatib\\w+ portab\\w+ \\w*errors? raises? throws? dangling
    interfer\\w+ out-of-bounds slow\\w* expensive concurrent\\w*"""
)
# The world outside the repository, which a commit cannot have changed.
_OUTSIDE = re.compile(
    r"\b(?:Windows|Win32|macOS|Darwin|Linux|\w+BSD|Solaris|AIX|Android|iOS|Cygwin|MSYS2?|POSIX|"
    r"RFC ?\d+|C89|C99|MSVC|PyPy|CPython|Safari|Chrome|Firefox|GitHub|Docker|Apple|"
    r"(?i:mingw|clang|gcc|glibc|musl|compilers|browsers|kernel|linker|upstream|third-party|"
    r"\d\d-bit|big-endian|the (?:spec|specification|standard)|(?:old|older|newer|some) \w+))\b"
    r"|\b[A-Za-z][\w.-]+ (?:[<>]=? ?)?v?\d+\.\d+"
)
_NARRATION = _any(
    """now(?:adays)? no~longer any~?more currently current at~the~moment today already still yet again
    (?:this|the|that|these|next|last|previous|following|earlier|later|a~future)~(?:commit|patch|change|pr|fix|series|branch|bug|issue|problem|regression|refactor|report)e?s?
    fix(?:e[sd]|ing)? i i'[mdv]e? my me let's lets~(?:not|just) we'(?:ll|ve|d) todo follow-?up
    previous(?:ly)? originally initially formerly recent(?:ly)? used~to before~this prior~to the~(?:old|new|original|existing)
    unchanged unaffected as~before regression~tests? hopefully probably maybe perhaps seems? apparently
    appears~to presumably unclear for~now temporar(?:y|ily) soon (?<=the~)future turns~out tested verified
    reported noticed spotted found~by thanks while~(?:at|here|there) as~well typos? cleanups? you your
    afaik afaict atm imo imho unfortunate pretty looks~like review(?:ers?)? feedback turned~out
    as~of (?:too|either|earlier)(?=\\.$) and~(?:add|update|remove|drop|rename|adjust)"""
)
_NO_NEED = _any(
    """no~(?:need|point|reason) (?:not|n't|never)~(?:\\w+~)?(?:need\\w*|necessary|required?|used|have~to)
    \\w+n't~(?:need|have~to|require) unnecessar\\w+ unneeded redundant unused useless pointless
    superfluous obsolete dead~code simpl(?:er|ify|ifies|icity) readab\\w+ clar(?:ity|ify) clearer
    (?:is|be|it's)~(?:ok|okay|fine) harmless uninteresting cleaner nicer easier consisten(?:t|cy) confus\\w+ noise tidy cosmetic"""
)
# In the present tense, these describe the fault that the commit went on to repair.
_FAULT = _any(
    """wrong(?:ly)? incorrect(?:ly)? (?<!be~)correct(?:ly)? proper(?:ly)? appropriate(?:ly)? better
    mistaken?(?:ly)? erroneous(?:ly)? accidental(?:ly)? bugs? buggy missing misspel\\w+ forg[eo]ts?
    fails?~to leaks (?:not|never)~(?:freed|checked|closed|handled|released|processed|reset|cleared)"""
)
_PAST = re.compile(
    r"\b(?:was|were|had|did|could)(?:n't)?\b|\b(?:has|have) (?:\w+ )?(?:been|\w+ed)\b|"
    r"(?<!\bis )(?<!\bare )(?<!\bbe )(?<!\bnot )\b(?:became|broke|came|fell|gave|got|grew|hid|led|meant|ran|"
    r"saw|spun|took|went|wrote|threw|began|caused|failed to|resulted|happened|worked|crashed|tried)\b|"
    r"(?<!\bis )(?<!\bare )(?<!\bbe )(?<!\bnot )\b(?:\w{2,}[^e\W]ed|made|left|kept|built|lost|sent|held|found) "
    r"(?:the|an?|it|its|them|their|every|each|all|any|no|that|this|only|both|NAME)\b|"
    r"\b(?:we|it|they|which|this|that|NAME) (?:only |never |then |also |always |\w+ly )?\w{2,}[^e\W]ed\b"
)
_POINTS_BACK = re.compile(
    r"^(?:that|it|its|it's|they|their|both|either|neither|each|all|one|which|so|then|also|instead|but|"
    r"and|or|otherwise|however|thus|hence|therefore|yet|though|plus|besides|meaning|similarly|likewise|"
    r"additionally|furthermore|moreover|further|finally|first|second|third|next|rather|again|same|"
    r"especially|specifically|namely|e\.g|i\.e|for (?:example|instance)|in (?:particular|addition|"
    r"other|turn|fact|practice)|as a result|because of|there|others?|the (?:other|same|rest|result|idea|goal|"
    r"reason|point|two|three|first|second|last|only|check|test|code|function|option|value|error|logic|"
    r"condition|flag|field|variable|macro|call|job|script|file|warning|message|solution|workaround))\b(?! `)"
    r"|\b(?:this|these|those|here|above|below|former|latter|such(?! as)|said|doing so|do so|"
    r"(?:in|for|of|with|from|at|on|to|do|does|doing) that)\b"
    r"|^(?:\w+ the (?:error|warning|check|test|result|value)|in (?:some|other) cases)\b"
    r"|^(?:\S+ ){1,3}(?:it|them|they|its|their|that(?=[,.]))\b"
)
# `Avoid a memory leak` is `fix a memory leak`, and `skip the flaky test` will not last.
_REPAIR = re.compile(
    r"avoid (?!\w+ing\b)(?:[\w-]+ ){0,3}[\w-]*(?:leak|overflow|crash|warning|error|behaviou?r|free|loop|race)"
    r"|(?:skip|ignore|mark) (?:\w+ ){0,2}(?:test ?\d|flaky|failing)"
)
_CUT_OFF = re.compile(
    r"(?:[:?,]|\.\.\.|\b(?:the|an?|to|for|of|and|or|like|as|with|in|e\.g\.))$|^\(|^\S+$"
)
_DUMMY_IT = r"\bit(?: is|'s)(?: not)? (\w+) (that|to)\b"
_VERB = _any(
    """is are be has have does do can cannot can't may might must should will won't would need
    don't doesn't isn't aren't was were had did \\w{2,}[^s\\W]s \\w+ed"""
)
_FRAGMENT = re.compile(
    r"[\w./-]+: |\(|(?:to|since|because|as|for|by|in|on|with|without|when|if|while|where|after|before|due|like|from|"
    r"via|unless|until|not|no)\b[^,]*$|to\b|\w+s (?:the|an?|it|us|for|to|use|sure)\b|\w+ed\b|"
    r"(?:bumps|guards|returns|avoids|except|similar|so|prevents|makes|allows|adds|removes|requires|needs|uses|keeps|ensures|causes|saves|"
    r"reduces|improves|triggers|helps|works|happens|can|cannot|must|need|should|will|would|may|"
    r"does|doesn't|is|was|seen|made|found)\b"
)


class Sentence(NamedTuple):
    text: str
    order: bool  # An imperative that can be obeyed again.
    norm: bool  # Says what must be.
    firm: bool  # Rules an alternative out.
    limit: bool  # Says what something does not do, or does against expectation.
    reason: bool
    hazard: bool
    outside: bool
    named: bool
    past: bool
    fault: bool
    narrates: bool  # Speaks of the change, its author or its moment.
    trivial: bool  # Explains a clean-up.
    fragment: bool  # Has no subject or no verb.
    points_back: bool  # Needs the sentence before it.
    broken: bool  # Cut off, a question, or leaning on a link.


def read(text: str) -> Sentence:
    # Code and quotations say nothing about the sentence's own grammar.
    masked = re.sub(r'`[^`]*`|"[^"]*"|\b[\w.:]+\(\)|(?<!\w)--\w[\w-]*', "\0", text)
    words = masked.lower().replace("’", "'").replace("\0", "NAME")
    main = re.sub(r"^(?:when|if|on|in|for|with|before|after|to|since|because) [^,]+, ", "", words)
    repairs = _REPAIR.match(main) is not None
    order = not repairs and _is_imperative(_LASTING, main)
    changing = repairs or (not order and _is_imperative(_CHANGING, main))
    fragment = not order and (_FRAGMENT.match(main) is not None or not _VERB.search(words))
    return Sentence(
        text,
        order=order,
        norm=_NORM.search(_CONDITION.sub("", words)) is not None,
        firm=_FIRM.search(words) is not None,
        fault=_FAULT.search(words) is not None,
        limit=_LIMIT.search(words) is not None,
        reason=_REASON.search(words) is not None,
        hazard=_HAZARD.search(words) is not None,
        outside=_OUTSIDE.search(text) is not None,
        named=bool(names_in(text)),
        past=_PAST.search(words) is not None,
        narrates=changing or _NARRATION.search(words) is not None,
        trivial=_NO_NEED.search(words) is not None,
        fragment=fragment,
        points_back=_POINTS_BACK.search(re.sub(_DUMMY_IT, r"being \1 \2", words)) is not None,
        broken=_CUT_OFF.search(words) is not None or has_link(text) or not is_balanced(text),
    )


def _is_imperative(verbs: re.Pattern[str], words: str) -> bool:
    """`Check errors are ...` and `set_timeout() ...` start with a noun."""
    verb = verbs.match(words)
    rest = words[verb.end() :] if verb else ""
    return rest.startswith(" ") and not re.match(
        r" (?:\w+ )?(?:is|are|was|has|have|must|can|of)\b", rest
    )
