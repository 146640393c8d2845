import os
import shutil
from pathlib import Path
from urllib.parse import quote

import pytest

from gitmem.report.page import difference
from tests.sandbox import HTTP, RETRIES
from tests.tools import needs

HOSTILE = "Mind </script><img src=x onerror=\"document.title='run'\"> here"
LONG = "Long " * 200 + "walrus, as in می‌خواهم and 👩‍💻."
PATTERNS = ("src/", "*.ts", "web/{a,b}*/**/*.ts", "**/*a*p*.ts", "app/[id]/page.tsx")


@pytest.fixture
def varied(project):
    check = "    if not request.body:\n        return None\n    for attempt"
    files = {"web/a/deep/app.ts": "1\n", "web/c/x.ts": "1\n", "app/[id]/page.tsx": "1\n"}
    project.commit("Add the web", files)
    message = (
        "fix: hang on an empty body\n\nGotcha: The gateway never answers an empty `request.body`."
    )
    project.commit(message, {"src/http.py": HTTP.replace("    for attempt", check)})
    project.git("remote", "add", "origin", "git@github.com:team/app.git")
    project.add_retries(), project.add(HOSTILE, "--path", "README.md"), project.add(LONG)
    project.add("Whispered", "--tier", "personal")
    project.add("Not the old one", "--path", "web/**/*.ts", "--path", "!web/c/")
    project.add_many({"text": f"Lesson {n}", "paths": [one]} for n, one in enumerate(PATTERNS))
    project.replace("src/http.py", "= 3", "= 5")
    project.commit("Try more")
    project.git("update-ref", "refs/remotes/origin/main", "HEAD")
    project.mem("sync")
    return project


@pytest.fixture
def browser(tmp_path):
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium") or ""
    quiet = (
        "--disable-background-networking --disable-component-update --disable-sync --no-first-run"
    )
    as_root = ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    for flag in (
        "--headless",
        "--disable-gpu",
        f"--user-data-dir={tmp_path}/profile",
        *quiet.split(),
        *as_root,
    ):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as one:
        yield one


@needs("chromedriver")
def test_the_report_in_a_browser(varied, browser):
    address = Path(varied.mem("report").stdout.strip()).as_uri()
    assert varied.git("status", "--porcelain") == ""
    browser.get(address)

    def find(selector):
        return browser.find_element("css selector", selector)

    def shown(selector=".card:not([hidden])"):
        script = "return [...document.querySelectorAll(arguments[0])].map((one) => one.dataset.id)"
        return set(browser.execute_script(script, selector))

    everything, text = shown(), find("body").text
    assert HOSTILE in text and LONG in text and "Whispered" not in browser.page_source
    assert browser.title == "Memory of repo" and browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
    assert (
        find(".lesson code").text == "MAX_RETRIES" and "hang on an empty body" in find(".fix").text
    )
    link = f"https://github.com/team/app/commit/{varied.git('rev-parse', 'HEAD~')}"
    assert find(".card a[rel]").get_attribute("href") == link

    for path in (
        "src/db.py",
        "src",
        "web",
        "web/c",
        "web/a/deep/app.ts",
        "web/c/x.ts",
        "web/b/NEW.TS",
        "app/[id]/page.tsx",
        "absent",
    ):
        browser.get(f"{address}#path={quote(path)}")
        listed = [card for card in varied.json("list", path) if card["tier"] == "project"]
        assert shown(".card[data-state^=told]:not([hidden])") == {card["id"] for card in listed}

    browser.get(address)
    find("#q").send_keys("WALRUS")
    assert len(shown()) == 1
    find("#q").clear(), find("#q").send_keys("evidence and history")
    assert shown() == set()
    find("#clear").click(), find("button[data-state=in_doubt]").click()
    [doubted] = shown()
    card = find(".card:not([hidden])")
    assert RETRIES.replace("`", "") in card.text and f"git mem confirm {doubted[:7]}" in card.text
    assert [mark.text for mark in card.find_elements("css selector", "mark")] == ["3", "5"]
    card.find_element("css selector", "a").click()
    assert browser.current_url.endswith(f"#card={doubted}") and shown() == {doubted}
    browser.back(), browser.refresh()
    assert shown() == {doubted} and "state=in_doubt" in browser.current_url
    browser.back()
    assert shown() == everything


@needs("chromedriver")
def test_the_report_answers_as_an_agent_would_be_told(project, browser):
    project.commit("More", {"lib/a.py": "eval(text)\n", "lib/b.py": "B = 1\n", "src/b.py": "1\n"})
    project.write({".claude/gitmem.yaml": "rule_files: 1\n", "lib/new.py": "eval(unpushed)\n"})
    first = project.add("Keep the walrus warm", "--path", "lib/a.py", "--tag", "arctic")
    project.add("The warm walrus naps", "--path", "lib/b.py", "--kind", "decision")
    project.add("Never evaluate input", "--path", "lib/", "--check", r"eval\(")
    address = Path(project.mem("report").stdout.strip()).as_uri()

    def text(selector, choice):
        browser.get(f"{address}#{choice}")
        return browser.find_element("css selector", selector).text

    assert "lib/a.py:1\neval(text)" in text("#matches", "") and "lib/new.py:1" in text("main", "")
    assert "unpushed" not in browser.page_source
    # Both cards share the one rule file, and the third waits for its pattern.
    pasted = ("lib/a.py:1 in f", "lib/a.py:12:3: bad", "lib/a.py:", "lib/a.py#L3", "b/lib/a.py")
    pasted += ('File "/app/lib/a.py", line 3, in f', "C:\\repo\\lib\\a.py(3,1)")
    for typed in ("lib/a.py", "a.py", "LIB/A&q=naps", *map(quote, pasted)):
        assert text("#answer", f"path={typed}") == "2 told at lib/a.py."
    assert "not in this checkout" in text("#answer", "path=lib/README.md")
    assert "told when the pattern matches" in text("#cards", "q=evaluate")
    assert text("#candidates", "path=b.py").split() == ["lib/b.py", "src/b.py"]
    for query in (first, "arctic", "decision", quote('"warm walrus"')):
        assert text("#count", f"q={query}") == "1 of 3"
    assert text("#no-cards", "q=penguin") == "No card fits."
    assert "no card 123abcd" in text("#no-cards", "card=123abcd")
    assert text("#count", f"card={first[:7]}") == "1 of 3"
    browser.get(f"{address}#q=naps&state=told")
    browser.find_element("css selector", ".tree a.name").click()
    assert browser.current_url.endswith("#q=naps&state=told&path=lib")

    project.mem("scan")
    project.commit("Fix the evaluation of input", {"lib/a.py": "parse(text)\n"})
    project.mem("sync"), project.mem("scan")
    shutil.rmtree(project.path / ".claude/rules")
    project.mem("report"), browser.refresh()
    assert "1 bug found and mended" in text("#caught", "")
    assert text("#answer", "path=lib/a.py").startswith("0 told at lib/a.py. This clone has no rule")


def test_a_match_of_several_lines_is_shown_only_if_it_is_pushed(team):
    call = "run(\n    first,  # A remark.\n    second,\n)\n"
    team.a.commit("Run", {"src/old.py": call})
    team.a.git("push", "-q"), team.a.write({"src/new.py": call.replace("second", "unpushed")})
    team.a.add("Never run two at once", "--path", "src/", "--check", r"run\(")
    [lesson] = team.a.json("report")["open_matches"]
    new, old = (match["code"] for match in lesson["matches"])
    assert "unpushed" not in new and old.startswith("run(first,")


def test_confirm_is_not_offered_where_it_would_be_refused(project):
    project.commit("Pin", {"requirements.txt": "urllib3==1.26\n"})
    card = project.add("Pool.close() leaks sockets", "--path", "src/", "--requires", "urllib3<2")
    project.commit("Upgrade", {"requirements.txt": "urllib3==2.1\n"})
    project.mem("confirm", card, code=2)
    page = Path(project.mem("report").stdout.strip()).read_text("utf-8")
    assert f"git mem edit {card[:7]} --requires" in page and "git mem confirm" not in page


def test_a_folder_s_cost_includes_its_subfolders(project):
    project.commit("More", {f"lib/{name}/x.py": "1\n" for name in "abc"})
    project.add("A middling lesson " * 6, "--path", "src/db.py")
    project.add_many({"text": f"Short {name}", "paths": [f"lib/{name}/"]} for name in "abc")
    lib, src = project.json("report")["folders"]
    assert (lib["name"], lib["told"], src["name"]) == ("lib", 3, "src")
    assert lib["tokens"] == sum(folder["tokens"] for folder in lib["folders"])
    assert lib["most_tokens"] < src["most_tokens"] and src["dearest_file"] == "src/db.py"


def test_a_change_late_in_a_long_anchor_is_what_is_shown():
    old = [f"step({n})" for n in range(40)]
    lines = list(difference(old, [*old[:30], "step(300)", *old[31:]]))
    marked = [(kind, text) for kind, parts in lines for text, changed in parts if changed]
    assert marked == [("old", "30"), ("new", "300")] and len(lines) == 9


def test_only_an_earlier_report_is_overwritten(project):
    project.write({"own.html": "<!doctype html>\n<title>Memory of a cat</title>"})
    before = project.files()
    for name in ("src/http.py", "own.html"):
        assert "not a report" in project.mem("report", "-o", name, code=2).stderr
    assert project.files() == before
    project.mem("report", "-o", "page.html"), project.add("Be brief")
    project.mem("report", "-o", "page.html")
    assert "Be brief" in project.read("page.html")


def test_the_message_of_an_unpushed_commit_stays_out(team):
    message = "Fix the undisclosed hole\n\nGotcha: An undisclosed driver needs `POOL` under four."
    fix = team.a.commit(message, {"src/db.py": "POOL = 3\n"})
    team.a.mem("sync")
    team.a.add_many([{"text": "Keep the pool small", "paths": ["src/db.py"], "commits": [fix]}])
    team.a.mem("report", "-o", "page.html")
    assert "undisclosed" not in team.a.read("page.html")
    team.a.git("push", "-q"), team.a.mem("report", "-o", "page.html")
    assert "undisclosed" in team.a.read("page.html")
