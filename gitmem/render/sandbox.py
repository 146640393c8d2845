"""Run a template that came with a clone: no Python objects, no files, and bounded work."""

from collections.abc import Callable, Mapping, Sized
from functools import wraps
from typing import Any

from jinja2 import StrictUndefined, TemplateError, TemplateSyntaxError, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

from gitmem.errors import GitmemError

MAX_WORK = 500_000  # Characters and loop steps in one rendering.
_STATEMENTS = "Template Output TemplateData If For Assign Name Const Getattr Getitem Slice List"
_EXPRESSIONS = "Filter Test Keyword Compare Operand And Or Not Neg CondExpr Concat Add Sub Tuple"
_ALLOWED = {*_STATEMENTS.split(), *_EXPRESSIONS.split()}
_FILTERS = "capitalize default first indent join last length lower replace sort title trim truncate"
_METER = "metered"


class SafeTemplate:
    def __init__(self, source: str, name: str) -> None:
        self._name = name
        self._work = 0
        environment = ImmutableSandboxedEnvironment(undefined=StrictUndefined, optimized=False)
        environment.globals.clear()
        kept = {key: environment.filters[key] for key in (*_FILTERS.split(), "upper", "count")}
        environment.filters = {key: self._charged(function) for key, function in kept.items()}
        environment.filters[_METER] = self._meter
        environment.tests = {key: environment.tests[key] for key in ("defined", "none", "string")}
        try:
            tree = environment.parse(source)
            self._restrict(tree)
            self._template = environment.from_string(tree.set_environment(environment))  # type: ignore[arg-type]
        except TemplateSyntaxError as error:
            raise GitmemError(f"{name}:{error.lineno}: {error.message}") from None
        except (RecursionError, SyntaxError):
            raise GitmemError(f"{name}: nested too deeply") from None

    def render(self, variables: Mapping[str, Any]) -> str:
        self._work = 0
        try:
            return "".join(map(self._meter, self._template.generate(variables)))
        except (TemplateError, TypeError, ValueError, AssertionError, AttributeError) as error:
            raise GitmemError(f"{self._name}: {error}") from None

    def _restrict(self, node: nodes.Node) -> None:
        """Refuse what could run code or grow without bound, and meter the rest."""
        kind = type(node).__name__
        holds_values = kind in ("List", "Tuple") and getattr(node, "ctx", "load") == "load"
        if (
            kind not in _ALLOWED
            or getattr(node, "recursive", False)
            or (holds_values and not all(type(n) is nodes.Const for n in node.iter_child_nodes()))
        ):
            raise GitmemError(
                f"{self._name}:{node.lineno}: a template may not use {kind}",
                "It has variables, `if`, `for`, `set` and text filters.",
            )
        for child in list(node.iter_child_nodes()):
            self._restrict(child)
        if isinstance(node, nodes.For):
            node.iter = self._metered(node.iter, sum(1 for _ in node.find_all(nodes.Node)))
        elif isinstance(node, nodes.Assign):
            node.node = self._metered(node.node, 1)
        elif isinstance(node, nodes.Concat):
            node.nodes = [self._metered(part, 1) for part in node.nodes]

    def _metered(self, value: Any, weight: int) -> nodes.Filter:
        return nodes.Filter(
            value, _METER, [nodes.Const(weight)], [], None, None, lineno=value.lineno
        )

    def _meter(self, value: Any, weight: int = 1) -> Any:
        self._work += weight * (len(value) if isinstance(value, Sized) else 1)
        if self._work > MAX_WORK:
            raise GitmemError(f"{self._name}: does more than the limit of {MAX_WORK:,} steps")
        return value

    def _charged(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Charge a filter beforehand for the most that it could produce."""
        position = int(hasattr(function, "jinja_pass_arg"))
        multiplies = function.__name__.endswith(("indent", "join", "replace"))

        @wraps(function)
        def call(*arguments: Any, **options: Any) -> Any:
            given = [*arguments[position + 1 :], *options.values()] if multiplies else []
            sizes = [abs(arg) if isinstance(arg, int) else len(str(arg)) for arg in given]
            if isinstance(value := arguments[position], str | list | tuple):
                self._meter(range(len(value) + 1), max([1, *sizes]))
            else:
                self._meter(None, max([1, *sizes]))
            return function(*arguments, **options)

        return call
