"""An expression with its lets written out, in a form that patterns can match."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache, reduce
from itertools import pairwise

from idkmesh_ledger.core.criteria.language import tree
from idkmesh_ledger.core.criteria.language.parser import parse
from idkmesh_ledger.core.criteria.language.tokens import tokenize
from idkmesh_ledger.core.criteria.language.vocabulary import COMPARISONS, KEYWORDS, NAME

MAX_PARTS = 120  # of an expression. A longer one is no clearer for being written out
NEGATIVE = "negative"
_BINDING = {
    "or": 1,
    "and": 2,
    "not": 3,
    **dict.fromkeys(COMPARISONS, 4),
    **dict.fromkeys("+-", 5),
    **dict.fromkeys("*/", 6),
    NEGATIVE: 7,
}


@dataclass(frozen=True)
class Number:
    text: str  # as it is written


@dataclass(frozen=True)
class Text:
    text: str


@dataclass(frozen=True)
class Key:
    pass


@dataclass(frozen=True)
class Given:
    """A number of the analysis."""

    name: str


@dataclass(frozen=True)
class Column:
    arm: str | None  # None for a column of the items
    name: str


@dataclass(frozen=True)
class Apply:
    """A function, or an operator with its one or two operands."""

    function: str
    operands: tuple["Term", ...]
    where: "Term | None" = None
    group: str | None = None


Term = Number | Text | Key | Given | Column | Apply


class _TooLongError(Exception):
    pass


def written_out(text: str, lets: Mapping[str, str]) -> Term | None:
    """The term for a valid expression, with its lets expanded. None if it has too many parts."""
    try:
        return _Expansion(lets).of_text(text)
    except _TooLongError:
        return None


@lru_cache(maxsize=1024)  # every later arm has the same rules
def _parsed(text: str) -> tuple[tree.Node, dict[int, str]]:
    """The tree, and the spelling of each token by its column."""
    return parse(text), {token.column: token.text for token in tokenize(text)}


class _Expansion:
    def __init__(self, lets: Mapping[str, str]) -> None:
        self._lets, self._room = lets, MAX_PARTS

    def of_text(self, text: str) -> Term:
        return self._term(*_parsed(text))

    def _term(self, node: tree.Node, spelling: Mapping[int, str]) -> Term:
        self._room -= 1
        if self._room < 0:
            raise _TooLongError
        match node:
            case tree.Constant():
                return Number(spelling[node.column])
            case tree.Text():
                return Text(node.text)
            case tree.Name() if node.name in self._lets:
                return self.of_text(self._lets[node.name])
            case tree.Name():
                return Key() if node.name == "key" else Given(node.name)
            case tree.Reading():
                return Column(node.arm.text if node.arm else None, node.name.text)
            case tree.Statistic():
                names = tuple(Text(argument.text) for argument in node.arguments)
                return Apply(node.function, names, None, node.group.text if node.group else None)
        operands = [self._term(operand, spelling) for operand in node.operands]
        match node:
            case tree.Call():
                where = self._term(node.where, spelling) if node.where else None
                group = node.group.text if node.group else None
                return Apply(node.function, tuple(operands), where, group)
            case tree.Chain():
                return _chain(node.operators, operands)
            case tree.Operation():
                return _operation(node.operator, operands)


def _joined(operator: str, operands: list[Term]) -> Term:
    return reduce(lambda left, right: Apply(operator, (left, right)), operands)


def _chain(operators: tuple[str, ...], operands: list[Term]) -> Term:
    if operators[0] in COMPARISONS:
        pairs = zip(operators, pairwise(operands), strict=True)
        return _joined("and", [Apply(operator, pair) for operator, pair in pairs])
    total = operands[0]
    for operator, operand in zip(operators, operands[1:], strict=True):
        total = Apply(operator, (total, operand))
    return total


def _operation(operator: str, operands: list[Term]) -> Term:
    match operator, operands:
        case "and" | "or", _:
            return _joined(operator, operands)
        case "+", [operand]:
            return operand
        case "-", [Number(text)] if not text.startswith("-"):
            return Number(f"-{text}")
        case "-", [operand]:
            return Apply(NEGATIVE, (operand,))
    return Apply(operator, tuple(operands))


def parts_of(term: Term) -> Iterator[Term]:
    """The term and every term inside it, from left to right."""
    yield term
    if isinstance(term, Apply):
        for inner in (*term.operands, *([term.where] if term.where else ())):
            yield from parts_of(inner)


def formula(term: Term, within: int = 0) -> str:
    """The term in the criterion's language. `within` is how tightly its surroundings bind."""
    match term:
        case Number(text):
            return text
        case Text(text):
            return _quoted(text)
        case Key():
            return "key"
        case Given(name):
            return name
        case Column():
            return _column(term)
        case Apply(function, operands) if function in _BINDING:
            text = _with_operator(function, operands)
            return f"({text})" if _BINDING[function] < within else text
    arguments = [formula(operand) for operand in term.operands]
    if term.where:
        arguments.append(f"where={formula(term.where)}")
    if term.group is not None:
        arguments.append(f"group={_quoted(term.group)}")
    return f"{term.function}({', '.join(arguments)})"


def _with_operator(operator: str, operands: tuple[Term, ...]) -> str:
    binding = _BINDING[operator]
    if len(operands) == 1:
        return ("not " if operator == "not" else "-") + formula(operands[0], binding)
    left = formula(operands[0], binding + (operator in COMPARISONS))
    return f"{left} {operator} {formula(operands[1], binding + 1)}"


def _quoted(text: str) -> str:
    return f"'{text}'" if '"' in text else f'"{text}"'


def _is_bare(name: str) -> bool:
    return bool(NAME.fullmatch(name)) and name not in KEYWORDS


def _column(column: Column) -> str:
    arm, name = column.arm, column.name
    if arm is None:
        return f"item.{name}" if _is_bare(name) else f"item({_quoted(name)})"
    if not _is_bare(name):
        return f"arm({_quoted(arm)}, {_quoted(name)})"
    return f"{arm}.{name}" if _is_bare(arm) and arm != "item" else f"arm({_quoted(arm)}).{name}"
