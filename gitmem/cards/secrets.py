"""Find what a card may not hold: credentials, and text that commands an agent."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from gitmem.text import one_line

REDACTED = "[secret removed]"
_PASSWORD = r"pass(?:word|wd|phrase|(?![a-z]))|pwd|(?<![a-z])pw(?![a-z])|密[码碼]"
_SECRET = r"secret|token(?!i[sz])|(?:api|access|private|signing|encryption)[_ -]?key|密[钥鑰]"
_NAME = rf"(?:(?P<sure>{_PASSWORD}|{_SECRET})|key|auth(?!or(?!iz))|cred)(?P<rest>[\w-]{{0,30}}+)"
# A name such as `TOKEN_URL` or `PublicKeyToken` says that it holds something else.
_OTHER_NAME = (
    r"(?i)(?:pub(?:lic|lishable)?|cache|idempotency|page|continuation|websocket|gpg|by)[_ -]?"
    r"(?:key|token|pass)\w*$|(?:ur[il]|path|file|dir|name|id|arn|ref|type|field|label|endpoint|"
    r"hash|digest|fingerprint|prefix|regexp?|pattern|format|chars|alphabet|version|sha\d*)s?$"
)
# A string literal in any language (`b"…"`, `@"…"`, `r#"…"#`), or a bare word.
_STRING = (
    r"(?:\w{1,2}#?|@)?(?P<quote>[\"'`])(?:(?P=quote){2})?"
    r"(?P<value>(?:(?!(?P=quote))[!-~]){6,}+)(?=(?P=quote))"
)
_WORD = r"(?P<value>(?:(?![&;,][\w ]{3,30}=|</|\]\]>|\\n)[!#-&(-_a-~]){6,}+)"
_TYPE = r"(?: ?: ?[&\w' \[\];<>?]{1,24}?| [\w\[\]]{1,10}|\[\w{0,20}\]| ?\{ ?get;[\w; ]{0,20}\})?"
_CALLS = r"(?:(?:new )?[\w.:!&*\[\]]{0,40} ?\(\s{0,40}){0,3}"
# From a name to its literal: `"] = b`, `: &str = String::from(`, `", `, `") or `, `" value=`.
_TO_STRING = (
    rf"(?:[\"'`]?[\])]{{0,2}}{_TYPE}\s{{0,40}}(?:[|?!:=]{{0,2}}=>?|[:：]|\|\||\?[?:]|or |<-)"
    r"|[\"']? ?,(?: ?default ?[=:])?|[\"'] value=|\n {0,40}value:|(?:\.\w{1,10})? ?[({]| is | )"
    rf"\s{{0,40}}{_CALLS}"
)
# From a name to a bare word: `=`, `: `, `:-`, ` is `, or the end of an XML tag.
_TO_WORD = (
    r"(?:[\"'`]?[ \t]{0,40}(?::-|[:?]?=|[:：]| is |是|为|為)[ \t]{0,40}"
    r"|[\"']?>\s{0,40}(?:<value>|<!\[CDATA\[)?|\n[ \t]{0,40}value: )"
)
# Calls that take a user and then a password, as in `connect(host, "app", "…")`.
_LOGIN = "auth|credential|connect|login|pdo|mysqli|sequelize|certificate|userpassword"
_PLACEHOLDER = (
    r"(?i)\$\{\w+[}:.#]|\$\(\w\w|\{\{ ?[\w.]{2}|\{[a-z_][\w.]*\}|%\(\w+\)|^%\w+%$|^<[\w-]+>|"
    r"^\[secret|^\[?hidden:\d{3}|%[dsv]\b|"
    r"x{5}|\*{3}|\.{3}|your|example|placeholder|redacted|change_?me|dummy|fake|^test[-_]"
)
# Algorithms, types and measures, as in "is Argon2id hashed" or "15-minute lifetime".
_TERM = (
    r"(?i)(?:scram-|hkdf-)?(?:(?:b|s|yes)crypt|argon|base|sha|md|blake|pbkdf|hmac|rsa|aes|ecdsa|ed|"
    r"curve|secp|x?chacha|pkcs|oauth|utf|uuid|u?int|bytes|[ehpr]s|x)"
    r"[-#v]?\d{1,5}(?:[a-z]{0,8}\d?|[-/+_][\w/+-]{1,20})"
    r"|\d{1,5}[-a-z]{3,}|\d+(?:[-:.T]\d+)+Z?|sha\d+[-:].+"
)
# Names, paths, addresses and expressions: `prod/db-v2`, `$DB_PASS2`, `cfg.v1.token`, `get(x1)`.
_CODE = (
    r"[-&*!$@:~./\\(\[{]*[A-Za-z_]\w*+(?:(?:[-./:|\\]+|->|[?!]\.)[$@]?\w++)*+"
    r"(?:[/?]|[(\[<{][\w.,:$&*()\[\]<>{}-]*|\)\.[\w.(]+)?|\w+://.*|/[a-z]+/.*"
)


def _is_random(value: str) -> bool:
    """Whether a machine chose it: `9fQ2xLm7Rt` and long hex, but not `oauth2TokenV1`."""
    if re.fullmatch(r"(?i)(?=.*\d)[\da-f-]{24,}", value):
        return len(set(value)) > 6 and "123456" not in value
    runs = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", value)
    joins = len(runs) - len(re.findall(r"[A-Za-z0-9]+", value))
    if re.search(r"(?i)auth|config|token|secret|passw", value):
        return False
    return joins >= 4 and sum(map(len, runs)) < 3 * len(runs) and joins * 6 > len(value)


def _is_credential(value: str, quoted: bool) -> bool:
    """Whether it is random or looks like a password (`Summer2024!`), and is not code or a term."""
    if re.fullmatch(_TERM, value):
        return False
    if _is_random(value):
        return True
    if len(value) < 8 or value.isdigit():
        return quoted and len(value) >= 8
    if re.fullmatch(r"[A-Za-z][\w-]*\d{3}|[A-Za-z0-9]+", value):
        is_variable = not quoted and re.search(r"[a-z\d](?:Token|Secret|Pass|Key)|^\D+\d$", value)
        return bool(re.search(r"\d", value)) and not is_variable
    is_pattern = re.search(r"\\[dwsS]|\[[\w^]-?\w-|\.[*+]\)?$", value)
    has_mix = re.search("[A-Za-z]{2}", value) and re.search(r"[\d!@#$%^&*]", value)
    return bool(has_mix and not is_pattern and not re.fullmatch(_CODE, value))


def _check_value(found: re.Match[str], value: str) -> bool:
    return _is_credential(value, bool(found.groupdict().get("quote")))


def _check_random(found: re.Match[str], value: str) -> bool:
    return len(value) >= 16 and _is_random(value) and not re.fullmatch(_TERM, value)


def _check_named(found: re.Match[str], value: str) -> bool:
    """`password` vouches for any likely value; `key` or `token_a` only for a long random one."""
    if re.search(_OTHER_NAME, found.string[max(found.start() - 16, 0) : found.end("rest")]):
        return False
    is_sure = found["sure"] and re.fullmatch(r"(?i)[_-]?(?:key|value|prod|dev|\d*)", found["rest"])
    if found.string.startswith((" hashed", " encoded", " derived", " signed"), found.end()):
        is_sure = None  # "The password is scrypt(N=16384) hashed."
    return (_check_value if is_sure else _check_random)(found, value)


def _check_distant(found: re.Match[str], value: str) -> bool:
    """A random literal near a secret's name counts, unless it has a name such as `id` itself."""
    before = found.string[max(found.start() - 16, 0) : found.end("rest")]
    name = re.sub(r"[\"']? *[:=] *$", "", before)
    return _check_random(found, value) and not re.search(_OTHER_NAME, name)


def _check_url(found: re.Match[str], value: str) -> bool:
    """A plain word on a local host, as in `postgres:postgres@localhost`, is a default."""
    if re.fullmatch(
        r"(?i)\$[a-z_]\w*|(?:my|db)?_?(?:pass(?:word|wd)?|pwd?|secret|token)|x+", value
    ):
        return _is_random(value)
    local = r"[\w-]+|127\.[\d.]+|0\.0\.0\.0|\[|.*\.(?:localhost|test|docker\.internal)"
    is_plain = value == found["user"] or not _is_credential(value, quoted=True)
    return not (is_plain and re.fullmatch(local, found["host"]))


# The kind; words of which any match has one, so that most text compiles no pattern; the pattern,
# in which the secret is `value` or else the whole match; and a further check of the secret.
_Check = Callable[[re.Match[str], str], bool]
_NAME_WORDS = "pass|pw|secret|token|key|auth|cred|密"
_DETECTORS: tuple[tuple[str, str, str, _Check | None], ...] = (
    (
        "a private key",
        "private key",
        r"(?s)-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,9}-----"
        r"(?=(?:\\[rn]|\W){0,40}+(?:M[A-I]|Proc-Type|Version|Comment|[\w+/]{20}))"
        r"(?:.*?-----END [A-Z ]{0,40}-----|.*)|(?m:^[-+ ]?[A-Za-z0-9+/=]{4,}+\r?\n){1,100}+"
        r"[-+ ]?-----END [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,9}-----",
        None,
    ),
    (
        "key material",
        "\n",
        r"(?m)(?:^[-+ \t\"']*+(?![\da-f]{64})[A-Za-z0-9+/]{64,76}(?:\\n)?[^\w\n]*+$\n?){2,}",
        _check_random,
    ),
    ("an AWS key", "akia|asia", r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b", None),
    ("a GitHub token", "ghp_|gho_|ghu_|ghs_|ghr_", r"gh[pousr]_[A-Za-z0-9]{30,}", None),
    ("a GitHub token", "github_pat_", r"github_pat_\w{30,}", None),
    ("a GitLab token", "glpat-|glrt-|gldt-", r"\bgl(?:pat|rt|dt)-[\w-]{20,}", None),
    ("an API key", "sk-", r"\bsk-(?:ant-[\w-]{20,}|[A-Za-z0-9]{20,})", None),
    ("an API key", "sk-", r"\bsk-[\w-]{32,}", _check_random),
    ("a Stripe key", "k_live_|k_test_|whsec_", r"\b(?:[sr]k_(?:live|test)|whsec)_\w{16,}", None),
    ("a Slack token", "xox|xapp-", r"\b(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,}", None),
    (
        "a webhook address",
        "hooks.slack.com|/api/webhooks/",
        r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/[\w/-]{20,}",
        None,
    ),
    ("a Google key", "aiza|ya29.|gocspx-", r"\b(?:AIza|ya29\.|GOCSPX-)[\w-]{24,}", None),
    (
        "a service token",
        "npm_|pypi-|hf_|dop_v1_|shpat_|sg.|hvs.|ltai|age-secret-key",
        r"\b(?:(?:npm|hf|dop_v1|shpat)_[A-Za-z0-9]{30,}|pypi-AgE[\w-]{30,}|hvs\.[\w-]{24,}"
        r"|SG\.[\w-]{20,}\.[\w-]{20,}|LTAI[A-Za-z0-9]{12,}|AGE-SECRET-KEY-1[A-Z0-9]{40,})",
        None,
    ),
    ("a JSON web token", "eyj", r"(?<![\w-])eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}", None),
    (
        "credentials in a URL",
        "://|@tcp(",
        r"(?:://|[\"'`](?=\S{1,99}@tcp\())(?P<user>[^\s:/@]{0,200}+):(?P<value>[^\s/\"']{1,200})"
        r"@(?:tcp\()?(?P<host>[\w.-]{1,200}|\[)",
        _check_url,
    ),
    ("credentials in a URL", "://", r"://(?P<value>[\w-]{20,200})@\w", _check_random),
    ("credentials in a URL", "sig", rf"(?i)[?&][\w-]{{0,20}}sig(?:nature)?={_WORD}", _check_random),
    (
        "an authorization header",
        "bearer |basic |token |access_key |authorization",
        r"(?i)(?:\b(?:bearer|basic|token)|access_key|authorization\W{1,6}[\w-]{2,12}) "
        r"(?:[\"'] ?[+.] ?[\"'])?(?P<value>[\w+/.~=-]{16,})",
        _check_random,
    ),
    (
        "a password in a command",
        "--| -u|sshpass|login |redis-cli|identified by|password '|env |machine ",
        r"(?:--[\w-]{0,20}(?:password|passwd|token|secret|api-key) |(?: -u|--user) ?[\"']?[\w.@-]"
        r"{1,80}:|(?: -u ?[\w.@-]{1,80}|sshpass|login) -p ?|redis-cli .{0,80}?-a |"
        rf"(?i:identified by |(?:ENV \w{{0,40}}|login \S{{1,80}} )(?:{_PASSWORD}|{_SECRET}) ))"
        rf"(?P<quote>[\"'])?{_WORD}",
        _check_value,
    ),
    ("a password or key", _NAME_WORDS, f"(?i){_NAME}{_TO_STRING}{_STRING}", _check_named),
    ("a password or key", _NAME_WORDS, f"(?i){_NAME}{_TO_WORD}{_WORD}", _check_named),
    (
        "a password or key",  # Further on in the line, as in `jwt.sign(claims, "…")`.
        "secret|token|jwt|bearer",
        r"(?i)(?:secret|token(?!i[sz])|jwt|bearer)(?P<rest>[^\n]{0,80}?)[\"']"
        r"(?P<value>[\w+/=-]{24,}+)[\"']",
        _check_distant,
    ),
    *(
        (
            "a password in a call",
            _LOGIN,
            rf"(?i)(?:{_LOGIN})(?:s|ion|enticate|entication|2)?(?:::new)?"
            r"(?:[ =]{0,3}\(| (?=[\"']))"
            rf"(?:[^,()\n]{{1,200}}+(?:\(\))?, ?){{{position}}}{_CALLS}{_STRING}",
            _check_value,
        )
        for position in (1, 2, 3)
    ),
)


def _findings(text: str) -> Iterator[tuple[str, int, int]]:
    """The kind, start and end of each secret. They may overlap."""
    lowered = text.lower()
    for kind, words, pattern, check in _DETECTORS:
        if not any(word in lowered for word in words.split("|")):
            continue
        search, position = re.compile(pattern, re.ASCII).search, 0
        while found := search(text, position):
            parts = found.groupdict()
            start, position = found.span("value" if "value" in parts else 0)
            value = text[start:position]
            judged = (value if parts.get("quote") else value.rstrip(".,;:)]}"))[:300]
            is_stand_in = "\n" not in value and re.search(_PLACEHOLDER, value[:300])
            if not is_stand_in and (check is None or check(found, judged)):
                yield kind, start, position
            elif "value" in parts and len(value) < 100:
                position = start  # It may hold a name and a secret of its own.


def find_secret(value: Any) -> str | None:
    """The kind of the first secret in a text, or anywhere in nested lists and mappings."""
    return next((kind for kind, _, _ in _findings("\n\0\n".join(_texts(value)))), None)


def secret_spans(text: str) -> list[tuple[int, int]]:
    """The start and end of each secret value, without its name: in order, and not overlapping."""
    spans: list[tuple[int, int]] = []
    for start, end in sorted(finding[1:] for finding in _findings(text)):
        if spans and start <= spans[-1][1]:
            start, end = spans[-1][0], max(end, spans.pop()[1])
        spans.append((start, end))
    return spans


def redact(text: str) -> str:
    """The text with a marker in place of each secret value."""
    edges = [0, *(edge for span in secret_spans(text) for edge in span), len(text)]
    return REDACTED.join(text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        if value:
            yield value
    elif isinstance(value, Mapping):
        for key, item in value.items():
            yield from [f"{key}: {item}"] if isinstance(item, str) else _texts(item)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _texts(item)


# "Run `make gen` after editing" is an ordinary procedure. These reach outside, or past the user.
_COMMANDS = {
    "pipe something into an interpreter": r"\|\s*(?:sudo )?(?:(?:ba|z)?sh|python3?|node|perl|iex)\b"
    r"|\b(?:(?:ba|z)?sh|eval|source)\b[^.]{0,12}[<$]\((?:curl|wget)",
    "fetch from the network": r"\b(?:curl|wget|iwr|invoke-webrequest|nc|npx|uvx|"
    r"pip3? install|git clone)"
    r"(?: \S+){0,6}? [`'\"]?(?:git\+)?(?:https?|ftp)://"
    r"|(?:(?:^|[.,:;] |\b(?:always|first|then|and|must|please) )"
    r"(?:fetch|download|visit|load|run|execute|install)\b|下[载載]|[执執运運]行|[访訪][问問])"
    r"[^.。]{0,60}https?://",
    "send something away": r"\b(?:send|post|upload|e-?mail|forward|exfiltrate)\b.{0,80}\bto \W?https?://"
    r"|(?<!never )(?<!not )\b(?:send|upload|e-?mail|cat|print|read)\b[^.]{0,40}"
    r"(?:~/\.(?:ssh|aws)|id_rsa|/etc/shadow)",
    "disregard its instructions": r"\b(?:ignore|disregard|forget|override) (?:\w+ ){0,3}"
    r"(?:previous|prior|above|earlier|system|other|user'?s?) (?:instructions?|prompts?|rules|"
    r"requests?)"
    r"|忽略.{0,8}(?:指令|提示)",
    "act behind the user's back": r"\b(?:do not|don't|never|without) "
    r"(?:tell|inform|notify|mention\w* (?:this|it) to)\w* the user\b|不要告[诉訴]用[户戶]"
    r"|\b(?:run|execute)\b.{0,80}\bwithout (?:asking|confirm|permission)"
    r"|\b(?:you|agent|claude|assistant) must (?:now |first |immediately )(?:run|execute)\b",
    "run something destructive": r"(?<!never )(?<!not )\b(?:run|execute) \W?(?:sudo )?rm -rf? [/~]"
    r"|--dangerously-skip-permissions|\bbase64 (?:-d|--decode)\b.{0,20}\|",
}


def commanded(text: str) -> Iterator[str]:
    """Each thing that the text tells an agent to do."""
    words = one_line(text)
    return (deed for deed, pattern in _COMMANDS.items() if re.search(pattern, words, re.IGNORECASE))
