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
CHANGING_VERBS = Vocabulary(
    """adapt add address adjust allow bring bump change clarify clean convert correct cover delete
    deprecate detect disable document drop emit enable expose extend extract fix fixup follow get give
    grow handle implement improve increase inline introduce let log make mention merge migrate move
    note port prevent print propagate provide pull push reduce refactor register remove rename reorder replace
    report restore revert reword rework rewrite route see show shrink silence simplify split start
    stop support switch sync take test thread tidy try turn tweak unify update upgrade work"""
)
MUST = Vocabulary(
    """must mustn't should+never should+always may+only important+that essential+that crucial+that
    on+purpose intentionally deliberately is+intentional are+intentional by+design"""
)
NEED = Vocabulary(
    """need+to needs+to has+to have+to should+not shouldn't should+only is+not+allowed
    are+not+allowed"""
)
FIRM = Vocabulary(
    "always never only do+not don't instead+of rather+than before first prefer keep treat"
)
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
    ,+breaking ,+avoiding would"""
)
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
    unreliable unsafe use-after-free double-free wrong"""
)
# In the present tense, these describe the fault that the commit went on to repair.
FAULT = Vocabulary(
    """wrong wrongly incorrect incorrectly correct properly proper appropriately better mistake
    mistakenly erroneous erroneously accidental accidentally bug bugs buggy missing misspelled forgot
    forgets fail+to fails+to leaks not+freed never+freed not+checked not+closed not+handled
    not+released not+processed not+reset not+cleared actually correctly"""
)
NARRATION = Vocabulary(
    """now nowadays no+longer anymore any+more currently the+current at+the+moment today already still yet again
    this+commit this+patch this+change this+pr this+series this+branch that+commit the+commit+that
    the+patch the+change these+changes next+commit previous+commit the+bug the+issue the+problem
    the+regression fix fixes fixed fixing i i'm i'd i've my me let's we'll we've we'd todo follow-up
    followup previous previously originally initially formerly recent recently used+to before+this
    prior+to the+old the+new the+original the+existing unchanged unaffected as+before regression+test
    regression+tests hopefully probably maybe perhaps seem seems apparently appears+to presumably
    unclear temporary temporarily soon the+future turns+out turned+out tested verified reported
    noticed spotted found+by thanks while+at while+here while+there as+well typo typos you your afaik
    afaict atm imo imho unfortunate looks+like theoretically to+note would+have review reviewer reviewers feedback as+of too+.
    either+. earlier+. and+add and+update and+remove and+drop and+rename and+adjust latest no+change all+this these+two"""
)
TRIVIAL = Vocabulary(
    """no+need no+point no+reason not+need not+needed not+necessary not+required not+used never+used
    don't+need doesn't+need isn't+needed don't+have+to unnecessary unnecessarily unneeded redundant
    unused useless pointless superfluous obsolete dead+code simpler simplify simplifies simplicity
    readable readability clarity clarify clearer is+ok is+okay is+fine be+fine it's+fine it's+ok
    harmless cleaner nicer easier consistent consistency confusing confusion noise tidy cosmetic
    to+silence might+just anyway"""
)
