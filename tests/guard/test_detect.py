"""Which edits undo a fix."""

import pytest

from gitmem.git.diffs import FileDiff, diff_lines
from gitmem.guard.detect import Edits, undoing
from gitmem.guard.update import file_hunks

PYTHON = """\
def total(order):
    prices = [item.price for item in order.items]
    return sum(prices)


def ship(order, carrier):
    address = order.customer.address
{}    label = carrier.label(address, order.weight)
    return label.tracking_number


def cancel(order):
    order.state = "cancelled"
"""
GUARD = "    if address.country in EMBARGOED:\n        raise Refused(address.country)\n"
FIXED = PYTHON.format(GUARD)
UNFIXED = PYTHON.format("")
GO = """\
func (c *Cache) Close(entries []Entry) error {{
\tc.logger.Info("closing")
{}
\treturn c.file.Close()
}}
"""


def verdict(path, old, fixed, edited, today=None, others=None):
    """`removes`, `reverses` or None, for an edit of `today`'s file, by default the fixed one."""
    fix = [(path, hunk) for hunk in file_hunks(FileDiff(path, old, fixed, diff_lines(old, fixed)))]
    assert fix
    after = {path: edited, **(others or {})}
    edits = Edits(
        lambda name: (today or fixed) * (name == path), lambda name: after[name], after.keys
    )
    found = undoing(edits.touching(fix), fix, edits)
    return found and ("reverses" if found.restores else "removes")


@pytest.mark.parametrize(
    "edited",
    [
        UNFIXED,
        PYTHON.format("".join(f"    # {line.strip()}\n" for line in GUARD.splitlines())),
        UNFIXED.replace("address = ", "target = ").replace("(address,", "(target,"),
        UNFIXED.replace(
            "label = carrier.label(address, order.weight)\n    return label.",
            "return carrier.label(address, order.weight).",
        ),
        UNFIXED + "".join(f"\n\ndef step{n}(x):\n    return x.scale({n}) + 1\n" for n in range(50)),
    ],
    ids=["exactly", "commented out", "with a rename", "with inlining", "in a large change"],
)
def test_a_guard_is_removed(edited):
    assert verdict("shop.py", UNFIXED, FIXED, edited) == "removes"


@pytest.mark.parametrize(
    "edited",
    [
        FIXED.replace("in EMBARGOED:", "in EMBARGOED or address.is_box:"),
        FIXED.replace(
            "Refused(address.country)", "Refused(\n            address.country,\n        )"
        ),
        FIXED.replace("    ", "\t"),
        FIXED.replace("EMBARGOED", "BLOCKED").replace("Refused", "Rejected"),
        FIXED.replace("    if address", "    # Sanctions.\n    if address"),
        PYTHON.format("    check(address)\n") + "\n\ndef check(address):\n" + GUARD,
        PYTHON.format("    sanctions.enforce(address)\n"),
        UNFIXED.replace("    return label", GUARD + "    return label"),
        FIXED[: FIXED.index("def ship")] + FIXED[FIXED.index("def cancel") :],
        FIXED[FIXED.index("def ship") :] + "\n\n" + FIXED[: FIXED.index("def ship")],
        FIXED.replace("order.weight", "order.weight, insured=True"),
    ],
    ids=(
        "extended wrapped reindented renamed commented extracted replaced moved-down "
        "function-deleted function-moved neighbour-edited"
    ).split(),
)
def test_a_guard_is_kept(edited):
    assert verdict("shop.py", UNFIXED, FIXED, edited) is None


def test_a_guard_moves_to_another_file():
    others = {"checks.py": "def check(address):\n" + GUARD}
    assert verdict("shop.py", UNFIXED, FIXED, UNFIXED, others=others) is None


def test_an_exact_removal_is_named_in_a_change_of_any_size():
    rest = "".join(f"\n\ndef step{n}(x):\n    return x.scale({n}) + 1\n" for n in range(50))
    assert verdict("shop.py", UNFIXED, FIXED, UNFIXED + rest, FIXED + rest) == "removes"
    assert verdict("shop.py", UNFIXED, FIXED, UNFIXED, FIXED + rest) == "removes"


def test_a_tiny_function_is_deleted_with_its_guard():
    old = "LIMIT = 10\n\n\ndef name(user):\n    return user.name\n"
    fixed = old.replace("    return", "    if user is None:\n        return ANONYMOUS\n    return")
    assert verdict("a.py", old, fixed, "LIMIT = 10\n") is None
    assert verdict("a.py", old, fixed, old) == "removes"


def test_a_fix_that_was_reformatted_since_is_still_guarded():
    today = FIXED.replace("Refused(address.country)", "Refused(\n            address.country\n)")
    assert verdict("shop.py", UNFIXED, FIXED, UNFIXED, today) == "removes"


def test_the_same_lines_in_another_function_are_not_the_fix():
    today = FIXED.replace("    order.state", GUARD + "    order.state")
    assert verdict("shop.py", UNFIXED, FIXED, FIXED, today) is None


@pytest.mark.parametrize(
    ("old", "fixed", "edited", "expected"),
    [
        ("for i := 0; i <= n; i++ {}", "for i := 0; i < n; i++ {}", None, "reverses"),
        ("c.mu.Unlock()\nc.flush(entries)", "c.flush(entries)\nc.mu.Unlock()", None, "reverses"),
        ("if a {\nf()\n}\nif b {\ng()\n}", "if b {\ng()\n}\nif a {\nf()\n}", None, "reverses"),
        ("os.Remove(c.path)", "", None, "reverses"),
        ("os.Remove(c.path)", "", "_ = os.Remove(c.path) // Tidy up.", "reverses"),
        ("os.Remove(c.path)", "", "c.metrics.Add(1)", None),
        ("c.wait(5)", "c.wait(30)", None, "reverses"),
        ("c.wait(5)", "c.wait(30)", "c.wait(60)", None),
        ("x := a + b*c", "x := (a + b) * c", None, "reverses"),
        ("c.save(e)", "if e != nil && e.Valid {\nc.save(e)\n}", "c.save(e)", "removes"),
    ],
)
def test_replaced_code_comes_back(old, fixed, edited, expected):
    assert verdict("cache.go", *map(GO.format, (old, fixed, edited or old))) == expected
