"""Cards follow renames and moves, never a look-alike, and a rule outlives its example."""

import pytest

from gitmem.cards.card import Card, Verdict
from gitmem.git.checkout import Revision, Staged, WorkTree
from gitmem.git.repo import Repo
from gitmem.verify.capture import capture
from gitmem.verify.judge import check
from gitmem.verify.names import present_names
from tests.sandbox import HTTP
from tests.verify.conftest import card_on

PAYMENTS = 'GATEWAY = "pay"\nMAX_RETRIES = 3\n\ndef charge(card):\n    return post(GATEWAY, card)\n'
MAILER = "import smtplib\nMAX_RETRIES = 3\n\ndef send(mail):\n    return smtplib.send(mail)\n"


def card_at(clone, path, line, text="Mind this.", **fields):
    card = Card(text, anchors=((capture(path, clone.read(path), line, line),),), **fields)
    return card._replace(names=present_names(card, WorkTree(clone.repo)))


def found(clone, card):
    finding = check([card], WorkTree(clone.repo))[0]
    return finding.verdict, finding.paths


@pytest.mark.parametrize(
    ("steps", "verdict", "folder"),
    [
        ("rename", Verdict.HOLDS, "lib"),
        ("rename edit", Verdict.DOUBTFUL, "lib"),
        ("rename delete", Verdict.GONE, "lib"),
        ("delete rename", Verdict.GONE, "src"),
        ("delete touch rename", Verdict.GONE, "src"),
    ],
)
def test_a_card_never_jumps_to_a_look_alike(clone, steps, verdict, folder):
    clone.commit("Start", {"src/payments.py": PAYMENTS, "src/mailer.py": MAILER})
    card, now = card_at(clone, "src/payments.py", 2), "src"
    for step in steps.split():
        if step == "rename":
            clone.git("mv", "src", now := "lib")
        edits = {
            "edit": {f"{now}/payments.py": PAYMENTS.replace("3", "9")},
            "delete": {f"{now}/payments.py": None},
            "touch": {f"{now}/mailer.py": MAILER + "PORT = 25\n"},
        }
        clone.commit(step, edits.get(step))
    assert found(clone, card) == (verdict, (f"{folder}/payments.py",))


def test_a_file_renamed_with_an_edit_is_followed_at_every_stage(project):
    card, repo = card_at(project, "src/http.py", 3), project.repo
    project.write({"src/http.py": None, "src/client.py": HTTP.replace("= 3", "= 4")})
    findings = check([card], WorkTree(repo))
    project.git("add", "-A")
    findings += check([card], Staged(repo))
    findings += check([card], Revision(repo, project.commit("Rename")))
    assert {(one.verdict, one.paths, one.places) for one in findings} == {
        (Verdict.DOUBTFUL, ("src/client.py",), (("src/client.py", 3, 3),))
    }


def test_rewritten_code_keeps_a_scope_where_its_names_went(project):
    card = card_at(project, "src/http.py", 3, "`MAX_RETRIES` must stay low.")
    project.commit("Rewrite", {"src/http.py": None, "net.py": "go(limits.get(MAX_RETRIES))\n"})
    assert found(project, card) == (Verdict.DOUBTFUL, ("net.py",))


RULE = "Navigate with `router.replace`, never by throwing a redirect."
PAGE = "export function go() {\n  router.replace(%s)\n}\n"


@pytest.mark.parametrize(
    ("text", "paths", "change", "verdict"),
    [
        (RULE, "src/", {"src/home.ts": None}, Verdict.HOLDS),
        (RULE, "*.ts", {"src/home.ts": "export const title = 1\n"}, Verdict.HOLDS),
        (RULE, "src/", {"src/home.ts": None, "src/cart.ts": "push(1)\n"}, Verdict.DOUBTFUL),
        (RULE, "src/", {"src/home.ts": PAGE.replace("replace", "push") % 1}, Verdict.DOUBTFUL),
        (RULE, "src/", {"src/home.ts": "export function go() {\n  stay()\n}\n"}, Verdict.HOLDS),
        (RULE, "src/home.ts", {"src/home.ts": None}, Verdict.GONE),
        ("Never throw a redirect.", "src/", {"src/home.ts": None}, Verdict.DOUBTFUL),
    ],
)
def test_a_rule_for_a_folder_rests_on_its_names(clone, text, paths, change, verdict):
    clone.commit("Start", {"src/home.ts": PAGE % 1, "src/cart.ts": PAGE % 2})
    card = card_at(clone, "src/home.ts", 2, text, paths=(paths,))
    clone.commit("Change", change)
    assert found(clone, card) == (verdict, (paths,))


TOKEN = """\
import secrets
import yaml

SIZE = 8


def pick(items):
    return items[0]


def first(items):
    return items[0]


def token(text, spare):
    letters = alphabet(text)
    chosen = secrets.choice(yaml.safe_load(pick(letters), strict=spare), SIZE, 'depth')«
    return chosen, first(letters)
"""


@pytest.mark.parametrize(
    ("old", "new", "text", "verdict"),
    [
        ("letters", "symbols", "Mind this.", Verdict.HOLDS),
        ("pick", "take", "Mind this.", Verdict.HOLDS),
        ("letters", "symbols", "Only letters are used.", Verdict.DOUBTFUL),
        ("secrets", "random", "Mind this.", Verdict.DOUBTFUL),
        ("safe_load", "full_load", "Mind this.", Verdict.DOUBTFUL),
        ("strict=", "loose=", "Mind this.", Verdict.DOUBTFUL),
        ("(pick(", "(first(", "Mind this.", Verdict.DOUBTFUL),
        ("pick(letters)", "pick(text)", "Mind this.", Verdict.DOUBTFUL),
        ("SIZE", "LENGTH", "Mind this.", Verdict.HOLDS),
        ("SIZE", "LENGTH", "Mind `SIZE`.", Verdict.DOUBTFUL),
        ("'depth'", "'width'", "Mind this.", Verdict.DOUBTFUL),
    ],
)
def test_only_a_rename_of_the_project_s_own_name_is_cosmetic(clone, old, new, text, verdict):
    card, code = card_on("a.py", TOKEN, text)
    clone.commit("Start", {"a.py": code})
    clone.replace("a.py", old, new)
    assert found(clone, card)[0] is verdict


@pytest.mark.parametrize("command", [("mv", "src", "lib"), ("rm", "-rq", "src")])
def test_the_calls_to_git_do_not_grow_with_the_files_moved(clone, monkeypatch, command):
    files = {f"src/m{n}.py": f"def f{n}(conn):\n    return conn.read({n})\n" for n in range(150)}
    clone.commit("Start", files)
    cards = [Card("Mind.", anchors=((capture(p, text, 2, 2),),)) for p, text in files.items()]
    clone.git(*command)
    clone.commit("Change")
    calls, spawn = [], Repo.spawn
    monkeypatch.setattr(Repo, "spawn", lambda *a, **k: calls.append(a) or spawn(*a, **k))
    verdicts = {one.verdict for one in check(cards, WorkTree(clone.repo))}
    assert verdicts == {Verdict.HOLDS if command[0] == "mv" else Verdict.GONE} and len(calls) < 12
