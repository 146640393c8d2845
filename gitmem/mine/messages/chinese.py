"""Find rules and reasons in Chinese, simplified or traditional, where one line is often all."""

from __future__ import annotations

import re
from collections.abc import Sequence

from gitmem.mine.lesson import BACKGROUND, Lesson
from gitmem.mine.messages.layout import Block
from gitmem.mine.messages.wording import (
    as_sentence,
    has_chinese,
    has_link,
    names_in,
    plain_subject,
    sentences_of,
    without_links,
)

MAX_PASSAGE = 160
MAX_RULES = 3
_FIRM = (
    r"(?<![非不])必[须須](?![的参參字项項])|[务務]必|一定要|切[勿记記]|[请請]勿|不能使?用|禁止(?:在|使用|直接)|[严嚴]禁|千[万萬][别別不]"
    r"|(?<![要需])不要(?![求了的])|[别別](?:再|用|改|[删刪动動])(?<![区區分识識级級类類个個特性].{2})"
)
# Also how a product's features and faults are described, so these need a reason or a name.
_SOFT = (
    r"禁止|不允[许許]|只能|不得(?!不)|不可(?![用见見变變能靠])|不[应應][该該]?|需要先|要先"
    r"|不能(?!正[常确確])"
)
_REASON = (
    r"因[为為]|由[于於]|否[则則]|不然|以免|以防|避免|防止|(?<!不)[会會能](?:[导導]致|造成|"
    r"引[发發起])"
)
HAZARD = (
    r"失[败敗效]|[错錯异異]|崩|死[锁鎖循迴]|[泄洩][漏露]|溢出|[丢丟遗遺]失|精度|重[复複]|[冲衝]突|[绕繞][过過]|注入|"
    r"攻[击擊]|[并並][发發]|[竞競][态態争爭]|阻塞|卡[死住]|超[时時]|逾時|[乱亂][码碼]|覆[盖蓋]|越[界权權]|穿透|"
    r"循[环環]|不一致|[无無]法|不(?:支[持援]|兼容|相容|生效)|空指[针針標]|[伪偽]造|序列化|限流|[过過]期|"
    r"(?i:NPE|OOM|panic|exception|error|null)"
)
_REPAIR = r"(?:已|[并並])?(?:修[复復正]|解[决決]|[处處]理.*[问問][题題]|(?i:fix))"
_NEWS = (
    r"新增|增加|添加|加入|[实實][现現]|支[持援]|完善|[补補]充|[优優]化|重[构構]|更新|[调調]整|"
    r"升[级級]|完成|[简簡]化|修改|v\d"
)
_TRIVIAL = (
    r"文[档檔]|注[释釋]|註解|[错錯][别別]字|拼[写寫]|歧[义義]|[误誤][解会會导導]|混淆|警告|告警|文案|[样樣]式|"
    r"[评評][审審]|(?i:readme|review|warning|todo)|[？?]|[暂暫][时時]|先[这這][样樣]|我|"
    r"一些|[难難]看|你|功能完善"
)
# A generated summary praises the change, and names no danger in particular.
_PRAISE = r"提升了?[^，。]*(?:性|[体體][验驗])|[增]?[强強][^，。]*性|[潜潛]在|此(?:功能|[变變]更)"
_VAGUE = (
    r"(?:避免|防止)(?:出[现現])?(?:[并並][发發])?(?:[问問][题題]|[报報出][错錯]|[异異]常|"
    r"[错錯][误誤])\W*$"
)
_POINTS_BACK = (
    r"[这這那它此其该該]|上述|[为為]?(?:避免|防止)|以免|否[则則]|不然|所以|因此|但|而且|同[时時]"
)
_OLD = r"(?:^|[，,])之前|原[来來先本有]|(?:^|[，,])以前|此前|目前|[当當]前的?[实實]|本次|[这這]次"


def chinese_lessons(blocks: Sequence[Block]) -> list[Lesson]:
    subject = plain_subject(blocks[0].text)
    lessons: dict[str, Lesson] = {}
    for block in blocks:
        before = "" if block is blocks[0] or block.form == "bullet" else subject
        for sentence in _sentences(block.text) if block.form != "heading" else ():
            # A reason that starts a sentence belongs to the one before.
            whole = _attach(before, sentence) if _leans_back(sentence) else sentence
            if lesson := _lesson(whole):
                if whole != sentence:
                    lessons.pop(as_sentence(before), None)
                lessons[lesson.text] = lesson
            before = sentence
    return sorted(lessons.values(), key=lambda lesson: -lesson.importance)[:MAX_RULES]


def _sentences(text: str) -> list[str]:
    """Numbered items on one line are sentences too."""
    items = re.split(r"(?:^|[\s；;])\d[.、）)] ?(?!\d)", without_links(text))
    return [plain_subject(one) for item in items for one in sentences_of(item) if has_chinese(one)]


def _leans_back(sentence: str) -> bool:
    lone_reason = re.match(r"因[为為]|由[于於]", sentence) and not re.search("[，,]", sentence)
    states_its_own = re.match(r"[为為]了?(?:避免|防止)[^这這此]*[，,]", sentence)
    return bool(lone_reason or re.match(_POINTS_BACK, sentence)) and not states_its_own


def _attach(before: str, sentence: str) -> str:
    return f"{before.rstrip('。.')}，{sentence}" if before and not _leans_back(before) else ""


def _lesson(sentence: str) -> Lesson | None:
    text, repaired = _without_repair(sentence)
    if _reports_a_fault(text):
        return None
    if not 8 <= len(text) <= MAX_PASSAGE or has_link(text) or text.endswith(("：", ":")):
        return None
    firm, soft, reason = (bool(re.search(cue, text)) for cue in (_FIRM, _SOFT, _REASON))
    if re.search(f"{_TRIVIAL}|{_PRAISE}", text) and not (firm and reason):
        return None
    hazard, named = bool(re.search(HAZARD, text)), bool(names_in(text))
    # `新增功能，防止重复提交` announces a feature, and the code shows it.
    announces = re.match(rf"(?:[\w.#]{{0,60}}(?<![\u4e00-\u9fff]) ?)?(?:{_NEWS})", text)
    story = bool(announces or re.search(f"{_OLD}|{_VAGUE}", text))
    if (firm or soft) and reason:
        kind, importance = "constraint", 2 if story else 3
    elif firm or (soft and named):
        kind, importance = "constraint", BACKGROUND if story else 2
    elif reason and (hazard or (len(text) >= 12 and re.search(r"因[为為]|否[则則]|不然", text))):
        kind, importance = "decision", BACKGROUND if story else 2
    else:
        return None
    return Lesson(as_sentence(text), kind, "message", repaired, importance=importance)


def _reports_a_fault(text: str) -> bool:
    """`X 会导致报错的问题` is the title of a bug that is gone."""
    titled = re.search(r"的[问問][题題]|[问問][题題]\W*$", text)
    return bool(titled) and not re.search(f"避免|防止|以免|{_FIRM}", text)


def _without_repair(sentence: str) -> tuple[str, str]:
    """Split `修复 X 的问题，rule` into the rule and what it repaired. A fault alone is no rule."""
    if not re.match(_REPAIR, sentence):
        return re.sub(r"^(?:注意|重要|原因)[:：]\s*", "", sentence), ""
    repaired, *rest = re.split(r"[，,：:；;]\s*", sentence, maxsplit=1)
    text = "".join(rest)
    # Without a rule or a remedy, what follows only describes the fault.
    if not re.search(f"避免|防止|以免|否[则則]|不然|改[为為用成]|所以|{_FIRM}|{_SOFT}", text):
        return "", ""
    if re.match(r"因[为為]|由[于於]|否[则則]|避免|防止|[会會导導]", text):
        return (text, repaired) if re.search(_FIRM, text) or re.search("[，,]", text) else ("", "")
    return text, repaired if len(repaired) > 6 else ""
