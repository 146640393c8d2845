"""Tell from its path, or its first lines, what sort of file something is: a test, a lock file..."""

import re
from collections.abc import Set
from functools import cache

# A folder's name counts at any depth, or, if projects also give it to their own code, only at the
# top of the repository or of one of its packages: `examples/`, but not `com/example/`.
_TEST_FOLDERS = frozenset("test tests __tests__ __tests_dts__ __mocks__ e2e".split())
_TOP_TEST_FOLDERS = frozenset(["testing"])
_TEST_NAME = r"^(?:[Tt]ests?(?:[_-]|\d|$)|conftest$)|[._-](?:tests?|spec|test-d)$|[a-z]Tests?$"
_FIXTURE_FOLDERS = frozenset("fixtures __fixtures__ testdata test-data test_data _examples".split())
_TOP_FIXTURE_FOLDERS = frozenset(
    "fixture examples example samples playground playgrounds demo demos".split()
)
_PACKAGES = r"src/main/(?:java|kotlin|scala|groovy)/.*"
_WORKSPACES = frozenset("packages crates apps libs modules plugins gems engines".split())
_DATA_ENDINGS = (
    *(".json", ".svg", ".csv", ".tsv", ".ipynb", ".patch", ".diff", ".out", ".snap"),
    *(".po", ".pot", ".xlf", ".xliff", ".resx", ".strings", ".arb"),
)
_RECORDING_ENDINGS = (".yaml", ".yml", ".xml", ".html", ".txt", ".toml", ".jsonl", ".golden")
_CI = (".github/", ".circleci/", ".gitlab-ci", ".travis", ".cirrus", "appveyor.", "azure-pipe")
_DOC_ENDINGS = (".md", ".mdx", ".markdown", ".rst", ".adoc", ".rdoc", ".pod", ".1", ".3")
_CHANGELOG = (
    r"(?:^|/)(?:(?:change-?log|changes|history|news|release[-_]?notes|releases|authors|thanks"
    r"|contributors|更新日志)(?:(?:[-_.][\w.-]*)?\.(?:md|rst|txt|adoc))?$"
    r"|(?:changelog\.d|\.changeset|\.changes|newsfragments)/"
    r"|(?:changelogs?|releasenotes|whatsnew)/(?:.*\.(?:md|rst|txt|ya?ml)|[^.]*)$)"
)
_LOCK_ENDINGS = (
    *(".lock", ".lockb", ".lockfile", "-lock.json", "-lock.yaml", ".lock.json", ".lock.hcl"),
    *("go.sum", "go.work.sum", "npm-shrinkwrap.json", "package.resolved", "pylock.toml"),
)
_VENDOR_FOLDERS = frozenset(
    "vendor vendored _vendor third_party third-party thirdparty 3rdparty node_modules "
    "bower_components site-packages godeps .yarn .venv".split()
)
_TOP_VENDOR_FOLDERS = frozenset(["deps", "vendors"])
_BUNDLE_ENDINGS = (".js", ".mjs", ".cjs", ".css", ".html", ".d.ts")
_OUTPUT_FOLDERS = frozenset("generated __generated__ __snapshots__ __pycache__".split())
_OUTPUT_ENDINGS = (
    *(".min.js", ".min.css", ".js.map", ".css.map", ".snap", ".pb.go", ".pb.gw.go", ".pb.cc"),
    *(".pb.h", "_pb2.py", "_pb2.pyi", "_pb2_grpc.py", "_pb.ts", "_pb.js", ".g.dart"),
    *(".freezed.dart", ".designer.cs", ".gen.go", ".gen.ts", "_generated.go", ".generated.ts"),
)
NOTICE_WORDS = ("generated", "生成", "產生")  # Any notice of generation has one.
_NOTICE = (
    r"(?i)^\W*(?:(?:warning|note|caution|important|do not (?:edit|modify)[\w ]*)\W+)?"
    # The subject must be the file: "The password is auto-generated" is no notice.
    r"(?:(?:this (?:\w+ )?\w+|the (?:\w+ )?(?:file|code|contents?|following|below)) "
    r"(?:is|was|has been) |this is an? (?=\S+ (?:\S+ )?file)|code |file )?"
    r"(?:@generated|(?:auto(?:matically)?|machine)[ -]?generated|generated (?:by|from|with|using"
    r"|via|automatically|file|code))\b"
    r"|^\W*(?:[本此该該这這][个個]?(?:文件|檔案|代码)|由).{0,60}(?:生成|產生)|^\W*自[动動](?:生成|產生)"
)
_HEADER_LINES = 30


def is_test(path: str) -> bool:
    """`tests/helpers.py`, `pool_test.go` and `Pool.spec.ts` are tests; `latest.py` is not."""
    stem = path.rpartition("/")[2].rsplit(".", 1)[0]
    # Alone, either is as likely a specification, as in `spec/parser.go` and `PodSpec.java`.
    is_spec = _is_under(path, {"spec"}) and (path.endswith(".rb") or stem.endswith("Spec"))
    in_tests = _is_under(path, _TEST_FOLDERS, _TOP_TEST_FOLDERS)
    return in_tests or is_spec or re.search(_TEST_NAME, stem) is not None


def is_test_code(path: str) -> bool:
    """Whether it is a test that runs, and not data or a recording that one reads."""
    is_data = path.lower().endswith(_DATA_ENDINGS + _RECORDING_ENDINGS) or is_doc(path)
    return is_test(path) and not is_fixture(path) and not is_data and not is_generated(path)


def is_fixture(path: str) -> bool:
    """Whether it is test data or an example, whose choices do not bind the project."""
    return _is_under(path, _FIXTURE_FOLDERS, _TOP_FIXTURE_FOLDERS)


def is_doc(path: str) -> bool:
    """Whether it is prose for people, a changelog included."""
    lowered = path.lower()
    name = lowered.rpartition("/")[2]
    in_docs = name.endswith(".txt") and _is_under(path, {"doc", "docs"})
    if in_docs and not name.startswith(("requirements", "cmakelists")):
        return True
    return name.endswith(_DOC_ENDINGS) or name in ("readme", "readme.txt") or is_changelog(path)


def is_changelog(path: str) -> bool:
    """Whether it is a changelog, an entry waiting for one, or a list of contributors."""
    return re.search(_CHANGELOG, path.lower()) is not None


def is_lock(path: str) -> bool:
    """Whether a package manager writes it, to record exact versions."""
    return path.lower().endswith(_LOCK_ENDINGS)


def is_vendored(path: str) -> bool:
    """Whether it is a copy of another project's code."""
    is_cocoapods = path.startswith(("Pods/", "ios/Pods/", "macos/Pods/"))
    return is_cocoapods or _is_under(path, _VENDOR_FOLDERS, _TOP_VENDOR_FOLDERS)


def is_generated(path: str) -> bool:
    """Whether its name shows build or generator output. `generated_notice` reads the header."""
    name = path.lower()
    is_bundle = name.endswith(_BUNDLE_ENDINGS) and "/dist/" in name
    return is_bundle or name.endswith(_OUTPUT_ENDINGS) or _is_under(path, _OUTPUT_FOLDERS, {"dist"})


def is_source(path: str) -> bool:
    """Whether it is the project's own code or configuration, and none of the sorts above."""
    sorts = (is_lock, is_generated, is_vendored, is_fixture, is_test, is_doc)
    return not any(is_sort(path) for is_sort in sorts)


@cache
def is_code(path: str) -> bool:
    """Whether it is source in which a bug can live: not data, a translation or a CI job."""
    return is_source(path) and not path.endswith(_DATA_ENDINGS) and not path.startswith(_CI)


def generated_notice(text: str) -> int | None:
    """The row, from 0, in which a file's opening comments say that it is generated."""
    head = text[:4000]
    if not any(word in head.lower() for word in NOTICE_WORDS):
        return None
    for row, line in enumerate(head.split("\n")[:_HEADER_LINES]):
        if line.lstrip().startswith(
            ("#", "//", "/*", "*", "<!--", "--", ";", "%", "..", '"""', ">")
        ):
            if re.search(_NOTICE, line):
                return row
        elif any(mark in line for mark in "=({"):
            break  # Code has begun: a later notice is one that this file writes into another.
    return None


def _is_under(path: str, anywhere: Set[str], at_top: Set[str] = frozenset()) -> bool:
    folders, tops = _folders(path[: path.rfind("/") + 1])
    return not anywhere.isdisjoint(folders) or not at_top.isdisjoint(tops)


@cache
def _folders(parent: str) -> tuple[list[str], list[str]]:
    """The names in a folder's path, and those of them that are at the top of a package."""
    # What lies below `src/main/java/` is a package's name, whatever it says.
    folders = re.sub(_PACKAGES, "src/", parent.lower()).split("/")[:-1]
    tops = folders[:1]
    if tops and tops[0] in _WORKSPACES:
        tops += folders[2:3]
    elif tops and tops[0] in ("doc", "docs"):
        tops = folders
    return folders, tops
