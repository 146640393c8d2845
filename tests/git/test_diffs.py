import random

from gitmem.git.diffs import diff_lines


def test_the_hunks_of_a_long_file_turn_the_old_lines_into_the_new():
    rng = random.Random(0)
    for _ in range(200):
        old = [f"line {rng.randrange(rng.choice([2, 900]))}" for _ in range(rng.randrange(900))]
        new = list(old)
        for _ in range(rng.randrange(3)):
            at = rng.choice([0, len(new), rng.randint(0, len(new))])
            new[at : at + rng.randrange(3)] = ["line 1"] * rng.randrange(3)
        texts = ("".join(f"{line}\n" for line in lines) for lines in (old, new))
        for hunk in reversed(diff_lines(*texts)):
            start = hunk.old_start - bool(hunk.removed)
            assert tuple(old[start : start + len(hunk.removed)]) == hunk.removed
            old[start : start + len(hunk.removed)] = hunk.added
        assert old == new
