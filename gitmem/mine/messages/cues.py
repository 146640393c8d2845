"""The English words that mark a rule, a reason, a danger or a story."""

from __future__ import annotations


class Vocabulary:
    """Words, and phrases written `like+this`. A set is far quicker than a pattern of this size."""

    def __init__(self, listing: str) -> None:
        entries = [entry.split("+") for entry in listing.split()]
        self.words = frozenset(entry[0] for entry in entries if len(entry) == 1)
        self._phrases: dict[str, list[str]] = {}
        for entry in entries:
            if len(entry) > 1:
                self._phrases.setdefault(max(entry, key=len), []).append(f" {' '.join(entry)} ")
        self._keys = frozenset(self._phrases)

    def used_in(self, words: frozenset[str], spaced: str) -> bool:
        """`spaced` has the same words in order, with a space on both sides of each."""
        if not self.words.isdisjoint(words):
            return True
        return any(phrase in spaced for key in words & self._keys for phrase in self._phrases[key])


# An order with one of these verbs still makes sense once the change is made.
LASTING_VERBS = Vocabulary(
    """allocate always apply assume attach avoid block bound build call cap cast check clear close
    compare compute consider copy create declare decode defer define deny do don't encode ensure
    escape exclude fail fetch filter flush force free gate guard hold honor honour ignore import
    include init initialise initialize install keep leave limit link load lock look mark match never
    normalise normalize omit only open order parse pass pin prefer preserve put quote raise read
    refuse reject release require reset resolve respect restrict retain retry return reuse run
    schedule send set skip sort spawn store strip treat use validate verify wait wrap write zero"""
)
# These guide later code. The other orders mostly say what the code now does, which it shows.
GUIDING_VERBS = Vocabulary("always avoid do don't keep never only prefer treat use")
# One step of one function, which a reader of that function sees anyway.
STEP_VERBS = Vocabulary(
    "call cap check clear close exclude free init limit load return reuse set store validate verify"
)
CHANGING_VERBS = Vocabulary(
    """explain adapt add address adjust allow bring bump change clarify clean convert correct cover
    delete deprecate detect disable document drop emit enable expose extend extract fix fixup follow
    get give grow handle implement improve increase inline introduce let log make mention merge
    migrate move note port prevent print propagate provide pull push reduce refactor register remove
    rename reorder replace report restore revert reword rework rewrite route see show shrink silence
    simplify split start stop support switch sync take test thread tidy try turn tweak unify update
    upgrade work"""
)
MUST = Vocabulary(
    """must mustn't should+never should+always may+only important+that essential+that crucial+that
    on+purpose is+intentionally are+intentionally we+intentionally is+deliberately are+deliberately
    we+deliberately is+intentional are+intentional is+deliberate by+design"""
)
NEED = Vocabulary(
    """need+to needs+to has+to have+to should+not shouldn't should+only is+not+allowed
    are+not+allowed"""
)
FIRM = Vocabulary("always never only do+not don't prefer")
FORBIDS = Vocabulary("must+not must+never must+always must+only should+never should+always")
LIMIT = Vocabulary(
    """cannot can't can+not does+not doesn't do+not don't will+not won't never only lack lacks
    rejects refuses ignores expects assumes treats relies+on depends+on is+not are+not isn't aren't
    has+no have+no silently unsupported incompatible undefined forbids mandates defaults+to may+be
    may+return may+change may+contain can+be can+return can+contain rather+than need needs require
    requires have+to"""
)
SURPRISE = Vocabulary(
    "rather+than instead+of silently does+not doesn't cannot can't only+guaranteed not+guaranteed"
)
REASON = Vocabulary(
    """because since otherwise or+else so therefore thus hence due+to to+avoid to+prevent to+ensure
    to+preserve to+guarantee ,+as as+it as+they as+this as+that as+there which+means which+breaks
    which+causes which+makes which+can which+leads ,+causing ,+preventing ,+making ,+leaving
    ,+breaking ,+avoiding would in+order+to to+keep to+make+sure to+work+around workaround avoids
    prevents ensures leads+to leading+to lead+to results+in resulting+in result+in causes can+cause
    may+cause could+cause given+that as+the as+we as+some this+means meaning"""
)
# What would happen without the rule: true whether or not the commit repaired it.
UNLESS = Vocabulary(
    """otherwise or+else would wouldn't to+avoid to+prevent avoids prevents ,+preventing ,+avoiding
    if+we+don't without+this without+it without+that"""
)
MAY = Vocabulary("can may might could")
CONTRAST = Vocabulary("but however instead though although even yet whereas unlike")
ALTERNATIVE = Vocabulary("instead rather+than ,+not before after unlike in+contrast")
HAZARD = Vocabulary(
    """abort aborted aborts attack attacker block blocked blocking blocks breakage break breaking
    breaks broke broken bypass bypassed bypasses circular clobber clobbered clobbers collide
    collides collision collisions compatibility concurrent concurrently conflict conflicts corrupt
    corrupted corruption corrupts crash crashed crashes crashing credential credentials cycle
    dangling deadlock deadlocks destroys error errors expensive fail failed failing fails failure
    failures flakes flakiness flaky forever hang hanging hangs incompatibility incompatible
    incorrect indefinitely infinite injection insecure interfere interferes interfering invalid leak
    leaked leaking leaks lose loses losing loss lost mismatch out-of-bounds overflow overflows
    overwrite overwrites overwritten panic panics portability portable race races racing racy raises
    rejected rejects security segfault segfaults signal-safe silently slow slowdown slower spins
    spurious spuriously spun stale stall stalled stalling stalls starvation starve starves
    thread-safe throws truncated truncates twice uninitialised uninitialized undefined underflow
    unreliable unsafe use-after-free double-free wrong contention unsound vulnerability vulnerable
    risk risks risky surprises unexpected unexpectedly stuck fragile brittle dangerous regression
    regressions mutates misleading ambiguous nondeterministic non-deterministic unable unstable
    problematic
    drops idempotent"""
)
# In the present tense, these describe the fault that the commit went on to repair.
FAULT = Vocabulary(
    """wrong wrongly incorrect incorrectly correct properly proper appropriately better mistake
    mistakenly erroneous erroneously accidental accidentally bug bugs buggy missing misspelled
    forgot forgets fail+to fails+to leaks not+freed never+freed not+checked not+closed not+handled
    not+released not+processed not+reset not+cleared actually correctly"""
)
# The commit and its author, who are both gone by the time a card is read.
THE_CHANGE = Vocabulary(
    """this+commit this+patch this+change this+pr this+series this+branch these+changes the+patch
    the+change the+main+change that+commit that+pr the+commit+that next+commit previous+commit i i'm
    i'd i've my me let's we'll we've we'd we+switch we+add we+remove todo follow-up followup
    regression+test regression+tests tested verified thanks while+at while+here while+there review
    reviewer reviewers feedback and+add and+update and+remove and+drop and+rename and+adjust"""
)
# Words that tie a sentence to the day it was written, or that hedge it.
NARRATION = Vocabulary(
    """now nowadays no+longer anymore any+more currently the+current at+the+moment today already
    still yet again the+bug the+issue the+problem the+regression fix fixes fixed fixing previous
    previously originally initially formerly recent recently used+to before+this prior+to the+old
    the+new the+original the+existing unchanged unaffected as+before hopefully probably maybe
    perhaps seem seems apparently appears+to presumably unclear temporary temporarily soon
    the+future turns+out turned+out reported noticed spotted found+by as+well typo typos you your
    afaik afaict atm imo imho unfortunate looks+like theoretically to+note would+have as+of too+.
    either+. earlier+. latest no+change all+this these+two the+goal end+goal next+step downside
    going+forward ideally sadly thankfully the+refactored as-written earlier+, code+search not+seen
    plans+to discontinued reporter as+is"""
)
CHORE = Vocabulary(
    """refactor rename tidy tidy-up tidy-ups cleanup cleanups clean+up typo typos typing wording
    reword rephrase clarify readme changelog comment comments docs documentation review feedback
    lint formatting minor coverage cover"""
)
TRIVIAL = Vocabulary(
    """no+need no+point no+reason not+need not+needed not+necessary not+required not+used never+used
    don't+need doesn't+need isn't+needed don't+have+to unnecessary unnecessarily unneeded redundant
    unused useless pointless superfluous obsolete dead+code simpler simplify simplifies simplicity
    readable readability clarity clarify clearer is+ok is+okay is+fine be+fine it's+fine it's+ok
    harmless cleaner nicer easier consistent consistency confusing confusion noise tidy cosmetic
    to+silence might+just anyway annoying insane odd weird wording conversions casting dead_code
    unused-import compiler+warning compiler+warnings really+necessary good+enough more+helpful
    not+affected no+impact does+not+affect doesn't+affect does+not+change doesn't+change
    doesn't+cause not+feasible it's+safe it+is+safe isn't+worth not+worth only+needs passes+without
    the+need+to having+to potential+warning"""
)
