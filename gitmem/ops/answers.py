"""Tell the author what a `Confirms:` or `Retires:` line did, since a mistyped one does nothing."""

import re

from gitmem.cards.card import SHORT_ID_LENGTH, short_id
from gitmem.git.checkout import Revision
from gitmem.index.answers import Answer, places_in
from gitmem.project import Project
from gitmem.text import clip


def outcomes_at_head(project: Project) -> list[str]:
    known = project.index.state.answers
    answers = [a for a in known.standing if a.commit == project.status.head] if known else []
    return list(filter(None, (fault_in(project, a) or _done(project, a) for a in answers)))


def fault_in(project: Project, answer: Answer) -> str:
    """Why it will not do what was meant. Prose such as "Confirms: the crash" has no fault."""
    line = f"`{'Retires' if answer.retires else 'Confirms'}: {clip(answer.card, 40)}`"
    if not _ids(project, answer):
        if not re.fullmatch(r"(?i)[0-9a-f]{4,12}", answer.card):
            return ""
        return f"{line} does nothing: no card has that id, of {SHORT_ID_LENGTH} characters or more."
    code = Revision(project.repo, answer.commit)
    for place in () if answer.retires else re.findall(r"[^\s,]+:\d+(?:-\d+)?", answer.detail):
        if not any(places_in(place, code)):
            return f"{line} is taken without `{clip(place, 80)}`, as there are no such lines."
    return ""


def _ids(project: Project, answer: Answer) -> list[str]:
    like = project.index.ids_like(answer.card) or project.index.ids_like(answer.card.lower())
    return list(filter(answer.is_about, like))


def _done(project: Project, answer: Answer) -> str:
    for entry in project.index.some(_ids(project, answer)):
        name = short_id(entry.id)
        if answer.retires or entry.live:
            return f"{name} is {'retired' if answer.retires else 'confirmed'}."
        return f"{name} is still withheld. `git mem verify {name}` says why."
    return ""
