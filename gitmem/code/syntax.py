"""How each family of languages writes comments and strings, chosen by file name."""

from functools import lru_cache
from typing import NamedTuple

_QUOTED = r""""(?:[^"\\\n]|\\.)*+"|(?<![^\W_bfruBFRUL])'(?:[^'\\\n]|\\.)*+'"""
_TRIPLE = r'"""(?s:(?:[^"\\]++|\\.|"(?!""))*+)(?:"""|\Z)'
_BLOCK = r"/\*(?s:.*?)(?:\*/|\Z)"
_SLASHES = r"//.*|" + _BLOCK
_REGEX = r"(?:(?<=[(,=:!])|(?<=[(,=:&|n] ))/(?![/* ])(?:[^/\\\n\[]|\\.|\[.*?\])++/[a-z]*"


class Syntax(NamedTuple):
    name: str
    marks: str = ""  # Each character that can begin a comment or a string.
    comment: str = "(?!)"
    string: str = _QUOTED
    long_string: str = "(?!)"  # One that may span lines.


PROSE = Syntax("prose", string="(?!)")
PYTHON = Syntax("python", "#\"'", "#.*", long_string=_TRIPLE + "|" + _TRIPLE.replace('"', "'"))
SCRIPT = Syntax("script", "/\"'`", _SLASHES, f"{_QUOTED}|{_REGEX}", r"`(?s:[^`\\]|\\.)*+`?")
GO = Syntax("go", "/\"'`", _SLASHES, long_string=r"`[^`]*+`?")
RUST = Syntax(
    "rust",
    "/\"'#",
    _SLASHES,
    r"'(?:[^'\\\n]|\\.[\w{}]*)'",
    r'#"(?s:.*?)(?:"#|\Z)|(?<=\br)"[^"]*+"?|"(?s:[^"\\]|\\.)*+"?',
)
C = Syntax("c", "/\"'", _SLASHES, long_string=_TRIPLE)
HASH = Syntax("hash", "#\"'", r"(?<!\S)#.*")
YAML = Syntax("yaml", *HASH[1:])
TABLES = Syntax("tables", *HASH[1:])
MARKUP = Syntax("markup", "<", r"<!--(?s:.*?)(?:-->|\Z)")
HASHED = (HASH, YAML, TABLES)  # Where quotes are optional, and keys name the blocks.
KEYED = (YAML, TABLES)  # Where a line means something else under other keys.
INDENTED = (PYTHON, YAML)  # Where indentation makes the blocks.

_EXTENSIONS = {
    YAML: "yml yaml",
    TABLES: "toml ini cfg json",
    PYTHON: "py pyi pyx bzl star",
    SCRIPT: "js jsx mjs cjs ts tsx mts cts vue svelte",
    GO: "go",
    RUST: "rs",
    C: "c h cc cpp cxx hh hpp m mm java kt kts scala cs swift dart groovy gradle proto zig sol "
    "cu cuh jsonc json5 scss less",
    Syntax("php", "/\"'#", _SLASHES + r"|#(?!\[).*"): "php tf hcl",
    Syntax("css", "/\"'", _BLOCK): "css",
    Syntax("dashes", "-/\"'", r"--.*|" + _BLOCK): "sql lua hs elm",
    Syntax("lisp", ';"', ";.*"): "el lisp clj cljs scm",
    Syntax("percent", '%"', r"(?<!\\)%.*"): "erl hrl tex",
    MARKUP: "html htm xml svg xsl csproj plist",
    PROSE: "md mdx mdc markdown rst txt adoc org rdoc pod 1 3",
}
_BY_EXTENSION = {end: syntax for syntax, ends in _EXTENSIONS.items() for end in ends.split()}


@lru_cache(maxsize=1024)
def syntax_of(path: str) -> Syntax:
    """Shell, Ruby, Make and most unknown formats start a comment with `#`."""
    name = path.rpartition("/")[2].lower()
    if name.startswith(("cmakelists", "requirements", "constraints")) and name.endswith(".txt"):
        return HASH
    if name in ("readme", "changes", "changelog", "news", "release-notes", "todo", "history"):
        return PROSE
    return _BY_EXTENSION.get(name.rpartition(".")[2], HASH) if "." in name else HASH
