"""The process that runs ast-grep rules and large regular expressions for `patterns.py`.

It answers each step with a line of JSON, and ends itself when one takes too long. It starts with no
site packages, and imports little, since a hook waits for it.
"""

from __future__ import annotations

import faulthandler
import marshal
import os
import sys
from functools import lru_cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MAX_MATCHES = 1_000


def main() -> None:
    sys.path[:], seconds, steps = marshal.loads(sys.stdin.buffer.read())
    for path, text, fields, config in steps:
        # This timer has a thread of its own in C, which fires even while Rust holds the GIL.
        faulthandler.dump_traceback_later(seconds, exit=True)
        if config:
            rows = _rule_rows(text, fields[4], config)
        else:
            from gitmem.cards.check import Check
            from gitmem.code.patterns import regex_rows

            rows = regex_rows(Check(*fields), path, text, seconds)
        if isinstance(rows, str):
            import json

            rows = json.dumps(rows)
        os.write(1, f"{rows}\n".encode())


def _rule_rows(text: str, language: str, config: Any) -> list[int] | str:
    try:
        nodes = _parsed(text, language).find_all(config)
    except BaseException as error:  # A panic in Rust is no `Exception`.
        if "LanguageNotSupported" in str(error):
            return f"ast-grep cannot parse {language[:40]!r}. Use `match`, which reads any language"
        causes = str(error).partition("Stack backtrace")[0].strip().split("\n    ")
        return "ast-grep refuses the rule: " + " ".join(" ".join(causes[-3:]).split())[:300]
    rows = {node.range().start.line for node in nodes if not _is_in_comment(node)}
    return sorted(rows)[:_MAX_MATCHES]


@lru_cache(maxsize=2)
def _parsed(text: str, language: str) -> Any:
    from ast_grep_py import SgRoot

    return SgRoot(text.encode(errors="replace").decode(), language).root()


def _is_in_comment(node: Any) -> bool:
    return any("comment" in part.kind() for part in (node, node.parent()) if part is not None)


if __name__ == "__main__":
    main()
