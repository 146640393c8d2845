"""What a line defines, imports or stands in, by indentation and shapes that languages share."""

import re

from gitmem.code.source import Source, indent_of, occurrences
from gitmem.code.syntax import GO, HASHED, PROSE, PYTHON

_DECLARED = (
    r"(?:[\w@()]+ +)*?(?:def|class|fn|func|function\*?|fun|sub|struct|enum|interface|trait|type|"
    r"module|mod|namespace|impl(?:<.*?>)?(?: .*? for)?) +(?:\(\w* ?\*?(\w+).*?\) *)?(\w+)"
    r"\b(?! *[\w*]+ *[(,;=)])"
)
_ASSIGNED = r"(?:export )?(?:const|let|var) (\w+)\b.*(?:=>|function\b).*[{(>]$"
_SIGNATURE = r"(?:[\w:<>\[\],*&]+[ *&]+)*+[#~]?(?:\w+::)*(\w+)(?:<.*>)? ?\((?![^)]*(?:=>|['\"]))"
_KEY = r"""(?:- +(?:name|id): *)["']?([\w -]+)|["']?([\w/-]+)["']?(?::| *\(\))? *[{\[]?$"""
_CONTROL = r"(?:if|else|for|while|switch|case|do|return|match|catch|try|loop|await|new|go|defer)\b"
# A variable, constant, field or macro, up to where its value starts.
_VALUE = (
    r"# *define +{0}\b(?!\()|(?:[\w<>\[\]*&()@:]+ +[*&]*)*(?:self\.|this\.|[#$@])?{0}"
    r"(?:\[\w*\])?(?: *:[^=]+)? *:?=(?![=>])"
)
_WITHOUT_VALUE = (
    r"(?:pub(?:\(\w+\))? +)?{0}\??(?: *:(?!:)| +(?!in\b|is\b)[\w*.\[\]]+(?: +`.*)?$)"
    r"|.*\b(?:const|let|var|val|static|struct|type|mod|define|macro_rules!) +{0}\b"
)
_IMPORT = (
    r"\s*(?:import\b(?![.(])|from \S+ import\b|\} from |#\s*include\b|(?:pub )?use [\w:]+(?:::|;)"
    r'|using [\w.]+;|package [\w.]+;?$)|\s*(?!return )(?:\w+ )?"[\w./-]+"$'
)
_VALUE_LINES = 60
_HEAD_LINES = 12
_LONGEST = 300  # Characters; a longer line is generated and defines nothing of use.


def inside(source: Source, row: int) -> str:
    """The definitions that hold a row, outermost first, such as `Class.method`."""
    names: list[str] = []
    depth = 1 << 30
    for above in range(row, -1, -1):
        line = source.lines[above]
        if source.syntax == PROSE or (source.syntax in HASHED and line.startswith("[")):
            if heading := re.match(r"#+ +(\w.*)|\[+([\w.-]+)\]+\s*$", line):
                return " ".join(re.findall(r"\w+", heading[1] or heading[2]))
        elif (indent := indent_of(line)) < depth and (above == row or _is_level(source, line)):
            depth = indent
            names += defined(source, above)[::-1]
            if not depth and source.syntax not in HASHED:
                break
    return ".".join(reversed(names))


def defined(source: Source, row: int) -> list[str]:
    """The name that a row defines, after its Go receiver if it has one."""
    line = _short(source, row)
    if source.syntax == PYTHON:
        return re.findall(r"^(?:async +)?(?:def|class) +(\w+)", line)
    if re.match(_CONTROL, line) or line.endswith(";"):
        return []
    found = re.match(_DECLARED, line) or re.match(_ASSIGNED, line)
    if source.syntax in HASHED:
        found = found or re.match(_KEY, line)
    elif not found and (
        line.endswith("{") or not indent_of(source.lines[row]) or _has_body(source, row)
    ):
        found = re.match(_SIGNATURE, line)
    return [name.strip() for name in found.groups() if name] if found else []


def is_import(line: str) -> bool:
    return re.match(_IMPORT, line) is not None


def rows_defining(source: Source, name: str) -> list[int]:
    """The rows that define a name: as a function, a type, a variable, a field or a key."""
    pattern = f"{_VALUE}|{_WITHOUT_VALUE}".format(re.escape(name))
    return [
        row
        for row in _rows_with(source, name)
        if name in defined(source, row)[-1:] or re.match(pattern, _short(source, row))
    ]


def constant_value(source: Source, name: str) -> str:
    """The code that gives a constant its value; empty if the file has no such constant."""
    if source.syntax == PROSE:
        return ""
    values = []
    for row in _rows_with(source, name):
        line = source.lines[row].strip()
        if source.syntax == GO:  # There the type comes after the name.
            line = re.sub(r"^((?:const |var )?+\w+) +[\w.*\[\]]+ +=", r"\1 =", line)
        is_likely = "=" in line or "define" in line
        if is_likely and (head := re.match(_VALUE.format(name), line[:_LONGEST])):
            value = line[head.end() :]
            for line in source.stripped(source.below(row, _VALUE_LINES)):
                is_open = sum(map(value.count, "([{")) > sum(map(value.count, ")]}"))
                if value.strip() and not is_open and not value.endswith(("\\", "+", "|", "*")):
                    break
                value += f"\n{line}"
            # Without capitals, only plain data that no function sets is taken for a constant.
            is_fixed = re.search(r"\b(?:const|final|static)\b", head[0]) or not inside(source, row)
            if name.isupper() or (is_fixed and not re.search(r"\w\(|=>|\bfunc|lambda", value)):
                values.append(value)
    return "\n".join(values)


def function_code(source: Source, name: str) -> str:
    """The code of the one function with this name; empty if the file has none, or several."""
    rows = [row for row in _rows_with(source, name) if name in defined(source, row)[-1:]]
    return "\n".join(source.lines[rows[0] : end_of(source, rows[0]) + 1]) if len(rows) == 1 else ""


def _rows_with(source: Source, name: str) -> list[int]:
    return list(dict.fromkeys(map(source.row_at, occurrences(name, source.packed, 200))))


def _short(source: Source, row: int) -> str:
    return source.lines[row].strip()[:_LONGEST]


def extents(source: Source, chain: str) -> list[tuple[int, int]]:
    """The first and last row of each definition with this chain of names."""
    name = chain.rpartition(".")[2]
    if not name:
        return []
    return [
        (row, end_of(source, row))
        for row in _rows_with(source, name)
        if name in defined(source, row) and inside(source, row) == chain
    ]


def end_of(source: Source, start: int) -> int:
    depth = indent_of(source.lines[start])
    for row in range(start + 1, len(source.lines)):
        if indent_of(source.lines[row]) <= depth and _is_level(source, source.lines[row]):
            return row - 1
    return len(source.lines) - 1


def head_end(source: Source, start: int) -> int:
    """The last row of as much of a definition as is worth anchoring."""
    return source.between(start, end_of(source, start))[:_HEAD_LINES][-1]


def _has_body(source: Source, row: int) -> bool:
    """Whether a brace opens before the statement ends, as after a wrapped signature."""
    for line in source.stripped(source.below(row, 12)):
        if line.endswith(("{", ";", "}")):
            return line.endswith("{") and line[0] in "{)"
    return False


def _is_level(source: Source, line: str) -> bool:
    """Lone brackets, preprocessor lines and labels say nothing about nesting."""
    text = line.strip()
    label = source.syntax not in (PYTHON, *HASHED) and text[-1:] == ":" and text[:-1].isidentifier()
    return bool(text) and text[0] not in "{})]#>" and text != "where" and not label
