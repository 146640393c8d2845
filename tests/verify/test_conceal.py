"""An anchor reveals no neighbour, secret or unpushed line, and still matches."""

import pytest

from gitmem.admit import validate
from gitmem.cards.card import Anchor, Card, Verdict
from gitmem.cards.fields import from_fields, to_fields
from gitmem.verify.capture import capture
from gitmem.verify.masks import mask_of, masked_line
from tests.sandbox import HTTP, SECRET
from tests.verify.conftest import card_on

WORD = "plumtree"  # No scanner would know it for a password.


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("a.py", 'conn = connect("db", "{}", timeout=5)'),
        ("a.py", 'DSN = "host=db user=me pw={} port=1"'),
        ("a.go", "var door = `{}`"),
        ("a.json", '  "door": "{}",'),
        ("a.yml", "door: {}"),
        ("a.sh", "PORT=80 DOOR={} ./run -v"),
        ("a.xml", "<door>{}</door>"),
    ],
)
def test_a_secret_is_masked_and_a_mask_notices_a_change(finding, name, line):
    card, code = card_on(name, f"first\n{line.format(SECRET)}«\nlast\n")
    assert SECRET not in repr(card) and line[:5].strip() in card.anchors[0][0].code
    assert validate(card) == card == from_fields(to_fields(card))
    assert finding(card, name, "new\n" + code.replace(", ", ",  ")).verdict is Verdict.HOLDS
    assert finding(card, name, code.replace(SECRET, "peartree")).verdict is Verdict.DOUBTFUL


def test_the_masks_that_0_2_put_on_plain_strings_still_match(finding):
    code = f'first\nconn = connect("db", "{WORD}", timeout=5)\nlast\n'
    anchor = capture("a.py", code, 2, 2)
    card = Card(
        "Mind this.", anchors=((anchor._replace(code=anchor.code.replace(WORD, mask_of(WORD))),),)
    )
    assert finding(card, "a.py", code.replace(", ", ",\n    ")).verdict is Verdict.HOLDS
    assert finding(card, "a.py", code.replace(WORD, "peartree")).verdict is Verdict.DOUBTFUL


def test_another_line_with_the_same_digest_is_not_taken_for_a_masked_one(finding):
    code = "".join(f"LIMIT_{number} = {number}\n" for number in range(3_000))
    anchor = capture("a.py", code, 9, 9)
    card = Card("Mind this.", anchors=((anchor._replace(code=masked_line(anchor.code)),),))
    assert finding(card, "a.py", "import os\n" + code).verdict is Verdict.HOLDS
    assert finding(card, "a.py", code.replace("_8 = 8", "_8 = 9")).verdict is Verdict.DOUBTFUL


@pytest.mark.parametrize(
    "lines",
    [
        [f"TIMEOUT = 30  # was {SECRET}"],
        ['KEY = """', "-----BEGIN RSA PRIVATE" + " KEY-----", "aB3d" * 16, "Zy9x" * 16, '"""'],
    ],
)
def test_a_suspect_outside_any_literal_is_masked_too(finding, lines):
    card, code = card_on("a.py", "".join(f"{line}«\n" for line in lines))
    assert SECRET not in repr(card) and "aB3daB3d" not in repr(card)
    assert finding(card, "a.py", "import os\n" + code).verdict is Verdict.HOLDS


def test_context_and_replaced_code_are_never_readable():
    text = f"login('{WORD}')\nTIMEOUT = 30\n{WORD} = 1\n"
    anchor = capture("a.py", text, 2, 2, text.replace("30", f"wait('{WORD}')"))
    assert anchor.was and anchor.before and anchor.after and WORD not in repr(anchor)


OLD_ANCHOR = Anchor(
    "a.py",
    9,
    "if response.status == 302:\n    return follow(response)",
    "for attempt in range(MAX_RETRIES):\nresponse = request.perform()",
    "time.sleep(attempt)\nreturn response",
    inside="send",
    alike=1,
)


@pytest.mark.parametrize("stored", [lambda card: card, validate])
@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("", "", Verdict.HOLDS),
        ("302:", "302:  # Found.", Verdict.HOLDS),
        ("sleep(attempt)", "sleep(\n            attempt\n        )", Verdict.HOLDS),
        ("302", "303", Verdict.DOUBTFUL),
        ("perform()\n", "perform()\n        continue\n", Verdict.DOUBTFUL),
        ("        response = request.perform()\n", "", Verdict.DOUBTFUL),
    ],
)
def test_an_anchor_with_readable_context_is_judged_alike(finding, stored, old, new, verdict):
    card = stored(Card("Only a 302 is followed.", anchors=((OLD_ANCHOR,),)))
    assert ("perform" in repr(card)) == (stored is not validate)
    assert finding(card, "a.py", HTTP.replace(old, new)).verdict is verdict
