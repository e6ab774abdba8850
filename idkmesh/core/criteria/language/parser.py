"""Parses one expression. The methods follow the lines of the grammar in docs/spec/criteria.md."""

from collections.abc import Callable
from difflib import get_close_matches

from idkmesh_ledger.core.criteria.language.tokens import ExpressionError, Token, number_of, tokenize
from idkmesh_ledger.core.criteria.language.tree import (
    Call,
    Chain,
    Constant,
    Name,
    Node,
    Operation,
    Reading,
    Statistic,
    Text,
)
from idkmesh_ledger.core.criteria.language.vocabulary import (
    AGGREGATES,
    COMPARISONS,
    DIFFERENCES,
    FUNCTIONS,
    KEYWORDS,
    NUMBER_FUNCTIONS,
    STATISTICS,
)
from idkmesh_ledger.messages import shown

MAX_NESTING = 32


def parse(text: str) -> Node:
    """The tree of an expression. Raises ExpressionError where the text leaves the grammar."""
    return _Parser(text).whole_text()


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens = tokenize(text)
        self._at = 0  # the place of the next token
        self._depth = 0

    def whole_text(self) -> Node:
        """The one expression that the text must be."""
        node = self._expression()
        self._expect("end", "an operator or the end")
        return node

    # The grammar

    def _expression(self) -> Node:
        return self._joined_by("or", self._conjunction)

    def _conjunction(self) -> Node:
        return self._joined_by("and", self._negation)

    def _negation(self) -> Node:
        if token := self._take("not"):
            return Operation(token.column, "not", (self._nested(self._negation),))
        return self._chain(COMPARISONS, self._sum)

    def _sum(self) -> Node:
        return self._chain(("+", "-"), self._product)

    def _product(self) -> Node:
        return self._chain(("*", "/"), self._signed)

    def _signed(self) -> Node:
        if token := self._take("+", "-"):
            return Operation(token.column, token.kind, (self._nested(self._signed),))
        return self._atom()

    def _atom(self) -> Node:
        if token := self._take("number"):
            return Constant(token.column, number_of(token))
        if token := self._take("text"):
            return Text(token.column, token.text)
        if self._take("("):
            node = self._nested(self._expression)
            self._expect(")", "an operator or )")
            return node

        name = self._expect("name", "a number, a name or (")
        if self._take("."):
            arm = None if name.text == "item" else name
            return Reading(name.column, arm, self._name_after_dot())
        if not self._take("("):
            return Name(name.column, name.text)

        if name.text == "item":
            return self._quoted_column(name)
        if name.text == "arm":
            return self._quoted_arm(name)
        if name.text in STATISTICS and (name.text not in FUNCTIONS or self._is_at_lone_text()):
            return self._statistic(name)
        if name.text in FUNCTIONS:
            return self._call(name)
        if name.text in NUMBER_FUNCTIONS:
            return self._number_function(name)
        raise _unknown_function(name)

    # Each of these starts after the opening bracket, and takes the closing one.

    def _number_function(self, function: Token) -> Operation:
        operands = [self._nested(self._expression)]
        while self._take(","):
            operands.append(self._nested(self._expression))
        self._expect(")", "an operator, a comma or )")
        return Operation(function.column, function.text, tuple(operands))

    def _statistic(self, function: Token) -> Statistic:
        arguments: list[Token] = []
        group = None
        while not self._take(")"):
            if group is not None:
                raise self._unexpected(") after the group")
            if arguments:
                self._expect(",", "a comma or )")
            if self._is_at_name("group"):
                self._take("name")
                self._expect("=", '=, as in group="name"')
                group = self._expect("text", "a group in quotes")
            else:
                arguments.append(self._expect("text", 'a name in quotes, as in "A"'))
        text = self._written_since(function)
        return Statistic(function.column, function.text, tuple(arguments), group, text)

    def _call(self, function: Token) -> Call:
        is_aggregate = function.text in AGGREGATES
        takes_group = is_aggregate or function.text in DIFFERENCES
        operands: list[Node] = []
        where = group = None
        while not self._take(")"):
            if operands or where or group:
                self._expect(",", "an operator, a comma or )")
            if is_aggregate and not where and self._take_setting("where"):
                where = self._nested(self._expression)
            elif takes_group and not group and self._take_setting("group"):
                group = self._expect("text", "a group in quotes")
            elif where or group:
                raise self._unexpected("where= and group= last, each once")
            else:
                operands.append(self._nested(self._expression))
        text = self._written_since(function)
        return Call(function.column, function.text, tuple(operands), where, group, text)

    def _quoted_column(self, start: Token) -> Reading:
        column = self._expect("text", 'a name in quotes, as in item("a name")')
        self._expect(")", ")")
        return Reading(start.column, None, column)

    def _quoted_arm(self, start: Token) -> Reading:
        arm = self._expect("text", 'a name in quotes, as in arm("a name")')
        if self._take(","):
            name = self._expect("text", 'a name in quotes, as in arm("A", "a name")')
            self._expect(")", ")")
            return Reading(start.column, arm, name)
        self._expect(")", ")")
        self._expect(".", 'what to read of the arm, as in arm("A").score')
        return Reading(start.column, arm, self._name_after_dot())

    # What several lines of the grammar share

    def _name_after_dot(self) -> Token:
        return self._expect("name", 'a name, or put an odd one in item("...") or arm("A", "...")')

    def _joined_by(self, keyword: str, parse_operand: Callable[[], Node]) -> Node:
        first = parse_operand()
        operands = [first]
        while self._take(keyword):
            operands.append(parse_operand())
        return Operation(first.column, keyword, tuple(operands)) if len(operands) > 1 else first

    def _chain(self, symbols: tuple[str, ...], parse_operand: Callable[[], Node]) -> Node:
        first = parse_operand()
        operands = [first]
        operators = []
        while token := self._take(*symbols):
            operators.append(token.kind)
            operands.append(parse_operand())
        return Chain(first.column, tuple(operators), tuple(operands)) if operators else first

    def _nested(self, parse_inner: Callable[[], Node]) -> Node:
        if self._depth == MAX_NESTING:
            raise ExpressionError(
                self._tokens[self._at].column,
                f"this nests more than {MAX_NESTING} levels deep. Move a part into a let.",
            )
        self._depth += 1
        node = parse_inner()
        self._depth -= 1
        return node

    # Moving through the tokens

    def _take(self, *kinds: str) -> Token | None:
        """Consume and return the next token, if it is of one of these kinds."""
        token = self._tokens[self._at]
        if token.kind not in kinds:
            return None
        self._at += 1
        return token

    def _expect(self, kind: str, wanted: str) -> Token:
        """The next token, which must be of this kind. `wanted` tells the user what to write."""
        if token := self._take(kind):
            return token
        raise self._unexpected(wanted)

    def _take_setting(self, name: str) -> bool:
        """Whether `name=` comes next. If so, it is consumed."""
        if not self._is_at_name(name) or self._next_two_kinds() != ["name", "="]:
            return False
        self._at += 2
        return True

    def _is_at_name(self, name: str) -> bool:
        token = self._tokens[self._at]
        return token.kind == "name" and token.text == name

    def _is_at_lone_text(self) -> bool:
        """Whether the next argument is only text: it tells mean("A", "cost") from mean(A.cost)."""
        return self._next_two_kinds() in (["text", ","], ["text", ")"])

    def _next_two_kinds(self) -> list[str]:
        return [token.kind for token in self._tokens[self._at : self._at + 2]]

    def _written_since(self, start: Token) -> str:
        """The text from this token to the closing bracket that was just passed."""
        closing_bracket = self._tokens[self._at - 1]
        return self._text[start.column - 1 : closing_bracket.column]

    def _unexpected(self, wanted: str) -> ExpressionError:
        token = self._tokens[self._at]
        found = "the end" if token.kind == "end" else shown(token.text)
        remedy = f"Write {wanted}."
        if token.kind == "=":
            remedy = "Compare with ==, <= or >=."
        elif token.kind == "name" and token.text.lower() in KEYWORDS:
            remedy = f"Write {token.text.lower()} in lower case."
        return ExpressionError(token.column, f"did not expect {found}. {remedy}")


def _unknown_function(name: Token) -> ExpressionError:
    known = list(dict.fromkeys([*STATISTICS, *NUMBER_FUNCTIONS, *FUNCTIONS]))
    remedy = f"Use one of: {', '.join(known)}."
    if close := get_close_matches(name.text.lower(), known, 1):
        remedy = f"Did you mean {close[0]}? {remedy}"
    return ExpressionError(name.column, f"there is no function {shown(name.text)}. {remedy}")
