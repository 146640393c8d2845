"""Store the unmistakable standing requests in the user's words. Anything less takes a model."""

import re
import time
from collections.abc import Iterator

from gitmem.cards.card import Card, Tier
from gitmem.distill.transcript import read_turns
from gitmem.index.said import Kind, Said, SaidRecord
from gitmem.project import Project

_LONGEST, _SHORTEST = 600, 6
_LEAD = r"(?:(?:please|and|also|ok(?:ay)?|oh|btw|no|one more thing)[,:]? )*"
_LATER = r" for (?:next time|the future|future sessions)| from now on| going forward"
# How a sentence must start. With `marked`, it asks for a note; without, it may just be a reminder.
_ASKS = (
    rf"(?i){_LEAD}(?:(?P<asks>(?:can|could|will|would) you (?:please )?)|i want you to )?"
    r"(?P<always>always )?(?:remember(?: this| that| (?:these|the following)[\w ]{0,20}(?=:))?"
    rf"|(?:commit|save|add) this to (?:your )?memory)(?P<later>{_LATER})?(?:,? please)?"
    r"(?:(?P<marked> *[:：—–]| - |[.!]?$)|,| )\s*"
    # "From now on, the API returns JSON" asks for a feature, so an instruction must follow.
    rf"|{_LEAD}(?P<henceforth>from now on|going forward)[,:]? (?:please )?"
    r"(?=(?:never|always|don['’]t|do not|only|use|avoid|prefer|stop|we (?:never|always|use))\b)"
    r"|(?:[请請]你?|[帮幫]我|你要|一定要|另外[，,]?|[还還]有[，,]?)?"
    r"(?:[记記]住|切[记記]|牢[记記])"
    r"(?:[这這]一?[点點个個条條])?(?P<marked_zh>[:：，,]|[。！]?$)?\s*"
)
_SENTENCE_END = r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)[ \t]+|(?<=[。！？])|\n"
_ITEM = r"(?m)^[ \t]*(?:[-*] |\d{1,2}[.)、] ?)"
_LASTING = (
    r"(?i)\b(?:always|never|whenever|every time|from now on|going forward|we (?:only |don't )?use"
    r"|in (?:this|our) (?:project|repo|repository|codebase))\b"
    r"|一律|永[远遠]|[总總]是|以[后後]|每次|禁止"
)
_PASSING = (
    r"(?i)\b(?:when|once|after|before) (?:you(?:'re| are|'ve| have)? )?(?:done|finish\w*)\b"
    r"|\b(?:for now|right now|just now|this time|today|tonight|tomorrow|yesterday|yet|earlier"
    r"|later|afterwards?|at the end|temporar\w+|until|still|(?:we|you|i) just)\b"
    r"|\bthis (?:task|change|pr|pull request|branch|session|chat|conversation"
    r"|fix|bug|commit|ticket|one|refactor)\b"
    r"|\b(?:this (?:function|file|test)|my (?:pr|branch)|for this(?=\W*$)|kidding|scratch that"
    r"|never (?:mind|\w+[^\We]ed)|I always (?:get|see))\b"
    r"|[这這]次|本次|今天|明天|[暂暫][时時]|[临臨][时時]|先|完[了成后後]|最[后後]|[刚剛]才|待[会會]|等[会會下]"
)
_OF_THE_MOMENT = (
    r"(?i)\b(?:I(?:'m|'ll| am| want to)|(?:we|you)'re|failing|the (?:bug|diff|deadline))\b"
    r"|^(?:don't|do not) \w+\W*$|^only (?:touch|change|edit)"
)
# Before a request: a supposition, a limit, or what introduces someone else's words.
_FRAMES = (
    r"(?i)\b(?:if|suppose|imagine|assum(?:e|ing)|say|pretend|in that case|(?:when|once) we"
    r"|for (?:now|today|this)|text|translate|(?:we|you)(?:'re| are) in)\b|[:：]\s*\n"
    r"|如果|假[如设設]|要是"
)
_QUALIFIES = r"(?i)\b(?:except|unless|(?:only|just) (?:for|in|when|if|applies))\b|除[非了]"
_UNCLEAR = (
    r"(?i)(?:when|how|what|why|where|who|whether|me|it|that|this|those|they)\b(?! (?:project|repo))"
)
_ONE_OFF = (
    r"(?i)(?:to )?(?:add|bump|change|check|clean|close|commit|create|delete|deploy|fix|merge|open"
    r"|push|remove|rename|restart|revert|run|test|undo|update|write)\b|[删刪]|提交|修[复復改]|更新|把"
)
_NEXT_TASK = (
    r"(?i)(?:now|then|next(?!\.)|ok(?:ay)?|anyway|can you|could you|let's|go ahead|thanks)\b|"
    r"[现現]在|然[后後]|接下[来來]|[帮幫]我"
)


def remember(project: Project, transcript: str) -> list[str]:
    """The ids of the new personal cards. One that was forgotten since does not come back."""
    prompts = (turn.text for turn in read_turns(transcript) if turn.role == "user")
    return store_requests(
        project, [lesson for text in prompts for lesson in standing_requests(text)]
    )


def store_requests(project: Project, lessons: list[str]) -> list[str]:
    if not lessons:
        return []
    from gitmem.cards.likeness import contradicts
    from gitmem.cards.merge import id_of
    from gitmem.ops.add import add_derived

    author, today = project.repo.config.get("user.name", ""), time.strftime("%Y-%m-%d")
    # Someone who says the opposite of what they said before is correcting it.
    earlier = [
        entry.card
        for entry in project.index.select(tier=Tier.PERSONAL, live=True)
        if not entry.paths
    ]
    cards: list[Card] = []
    for text in lessons:
        corrected = tuple(old.id for old in earlier + cards if contradicts(old.text, text))
        card = Card(
            text, "convention", importance=4, supersedes=corrected, author=author, created=today
        )
        cards.append(card._replace(id=id_of(card)))
    new = add_derived(project, cards, "Remember what the user asked", Tier.PERSONAL).new
    SaidRecord(project.repo).add(Said(Kind.REMEMBERED, card_id) for card_id in new)
    return new


def standing_requests(prompt: str) -> Iterator[str]:
    """Each is whole, with its conditions and exceptions, or is not given at all.

    "Remember: use pnpm here." gives "use pnpm here."; "Remember to delete the prints." gives none.
    """
    if not re.search("(?i)remember|memory|now on|going forward|[记記]", prompt):
        return
    # Pasted code and quotations are someone else's words.
    text = re.sub(r"(?ms)^\s*```.*?(?:^\s*```|\Z)|^(?:>|    |\t)[^\n]*", "", prompt)
    paragraphs = text.split("\n\n")
    for number, paragraph in enumerate(paragraphs):
        sentences = [text.strip() for text in re.split(_SENTENCE_END, paragraph) if text.strip()]
        asks = {at: found for at, s in enumerate(sentences) if (found := re.match(_ASKS, s))}
        for at, found in asks.items():
            end = min((later for later in asks if later > at), default=len(sentences))
            said = _requests(sentences[:at], found, sentences[at + 1 : end])
            before = "\n".join([*paragraphs[:number], *sentences[:at], ""])
            after = " ".join([*sentences[at + 1 : end], *paragraphs[number + 1 : number + 2]])
            is_whole = all(word in " ".join(said) for word in re.findall(_QUALIFIES, after))
            if is_whole and not re.search(_FRAMES, before):
                yield from (request for request in said if _is_standing(request, found))


def _requests(before: list[str], ask: re.Match[str], after: list[str]) -> list[str]:
    rest = ask.string[ask.end() :]
    if not rest and not ask.string.endswith((":", "：")):
        # "We use pnpm. Remember this." With more before it, what is meant is anyone's guess.
        return before if len(before) == 1 else []
    if not rest and after and re.match(_ITEM, after[0]):
        return [" ".join(item.split()) for item in re.split(_ITEM, "\n".join(after))]
    end = next((at for at, text in enumerate(after) if re.match(_NEXT_TASK, text)), len(after))
    rest = rest.removesuffix("?") if ask["asks"] else rest
    return [" ".join([rest, *after[:end]]).strip().removeprefix("to ")]


def _is_standing(request: str, ask: re.Match[str]) -> bool:
    lasts = ask["later"] or ask["henceforth"] or ask["always"] or re.search(_LASTING, request)
    is_marked = ask["marked"] is not None or ask["marked_zh"] is not None
    is_note = is_marked or (ask["asks"] and ask[0].rstrip().endswith("that"))
    is_one_off = re.match(_ONE_OFF, request) or re.search(_OF_THE_MOMENT, request)
    sentences = re.split(_SENTENCE_END, request)
    return bool(
        _SHORTEST <= len(request) <= _LONGEST
        and (lasts or (is_note and not is_one_off))
        and not any(
            re.match(_ONE_OFF, text) and not re.search(_LASTING, text) for text in sentences[1:]
        )
        and not re.search(f"{_PASSING}|[?？]|[吗嗎呢]$", request)
        and not (re.match(_UNCLEAR, request) and not (is_marked and request.lower()[:5] == "when "))
    )
