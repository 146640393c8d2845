"""How likely a passage is to be worth an agent's tokens at every read of a file."""

from __future__ import annotations

from gitmem.mine.messages import cues
from gitmem.mine.messages.english import Sentence
from gitmem.mine.messages.passages import Passage
from gitmem.mine.messages.wording import names_in

RULE = 9  # The merit that a passage needs to be rendered.
STRONG_RULE = 13


def merit(passage: Passage) -> int:
    """Each quality counts once, so that a second sentence must add something."""
    rules = [one for one in passage if one.order or one.norm]
    facts = [one for one in passage if not one.order]
    definite = [one.named or one.outside for one in passage]
    qualities = (
        (4, any(one.must for one in rules)),
        (3, any(one.norm for one in rules)),
        (2, any(one.order for one in rules)),
        (2, any(one.is_firm for one in rules) and any(one.hazard for one in passage)),
        (1, any(one.guides for one in rules)),
        (2, any(_is_firm(one) for one in rules)),
        (2, any(one.uses(cues.ALTERNATIVE) for one in rules)),
        (3, bool(rules) and any(one.warns for one in passage)),
        (3, any(one.argued for one in rules)),
        (2, _is_reasoned_rule(passage)),
        (1, any(one.reason for one in passage)),
        (1, any(one.hazard for one in passage)),
        (1, any(one.limit for one in passage if one.argued or not one.order)),
        (1, any(one.uses(cues.SURPRISE) for one in facts)),
        (1, any(one.outside for one in passage)),
        (1, any(map(_is_about_a_name, facts))),
        # In the present tense, only a fact about the outside world is surely not the old bug.
        (4, any(map(_is_foreign_quirk, facts))),
        (5, _outlives_the_story(passage)),
        (1, any(definite)),
        (2, all(definite)),
        (-5, any(one.fleeting for one in passage)),
        (-3, any(one.uses(cues.FAULT) and not one.norm for one in passage)),
    )
    return sum(weight for weight, present in qualities if present)


def reaches_beyond_its_lines(passage: Passage) -> bool:
    """False for a step such as `check the range first, or it overflows`, which the code now shows.

    Such a step needs a fact that outlives it, and a rule that names nothing needs its reason.
    """
    guides = any(one.norm or one.guides for one in passage)
    if not any(one.named or one.outside for one in passage):
        return _is_reasoned_rule(passage) or (
            guides and any(one.warns or one.argued for one in passage)
        )
    if any(one.is_step for one in passage) and not any(one.must for one in passage):
        return any(
            one.outside or one.amid_story or one.uses(cues.SURPRISE) or one.uses(cues.ALTERNATIVE)
            for one in passage
        )
    return True


def _is_reasoned_rule(passage: Passage) -> bool:
    """A firm rule with what goes wrong, or advice with its cause, needs to name nothing."""
    harm = any(one.hazard for one in passage)
    return any(
        (one.is_firm and (harm or len(passage) > 1))
        or (one.guides and one.argued)
        or (one.order and one.warns and harm and not one.is_step)
        for one in passage
    )


def _outlives_the_story(passage: Passage) -> bool:
    """An author who tells the bug in the past tense means the present tense to last."""
    fact = passage[0]
    return fact.amid_story and (len(passage) > 1 or fact.uses(cues.SURPRISE))


def _is_firm(rule: Sentence) -> bool:
    return rule.uses(cues.FIRM if rule.order else cues.FORBIDS)


def _is_about_a_name(fact: Sentence) -> bool:
    return bool(names_in(fact.text.partition(" ")[0]))


def _is_foreign_quirk(fact: Sentence) -> bool:
    return fact.outside and (fact.uses(cues.SURPRISE) or (fact.limit and fact.hazard))
