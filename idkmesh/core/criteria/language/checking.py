"""Turns parsed expressions into steps, checking types, names and sizes, so that none can fail."""

from itertools import pairwise
from typing import NamedTuple

from idkmesh_ledger.core.criteria.language import sizes
from idkmesh_ledger.core.criteria.language.aggregating import compile_aggregate
from idkmesh_ledger.core.criteria.language.building import Builder
from idkmesh_ledger.core.criteria.language.intervals import compile_difference, compile_interval
from idkmesh_ledger.core.criteria.language.names import lets_used, wrong_count
from idkmesh_ledger.core.criteria.language.operands import (
    Operand,
    as_type,
    operand_at,
    refuse_value_for_each_item,
    result_of,
)
from idkmesh_ledger.core.criteria.language.program import CELL, COHORT, CONDITION, ITEM, Program
from idkmesh_ledger.core.criteria.language.references import (
    compile_key,
    compile_reading,
    compile_statistic,
)
from idkmesh_ledger.core.criteria.language.tokens import ExpressionError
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
    KEYWORDS,
    RESAMPLED,
    takes_count,
)
from idkmesh_ledger.core.criteria.shape import NUMBER, TEXT


class Let(NamedTuple):
    """A compiled let."""

    value: Operand
    length: int  # in characters, with every let that it uses written out

    @property
    def is_reported(self) -> bool:
        """Whether the let is one number or condition for the cohort, which a verdict states."""
        return self.value.level != ITEM and self.value.type in (NUMBER, CONDITION)


class Compiler:
    """Adds a criterion's expressions to its program. A let must be defined before it is used."""

    def __init__(self, program: Program, version: int) -> None:
        self.program = program
        self.lets: dict[str, Let] = {}
        self._build = Builder(program)
        self._totals = sizes.Totals(version)

    def define(self, name: str, text: str, tree: Node) -> None:
        """Compile a let, which may be of any type and level."""
        length = self._length_written_out(text, tree)
        self._totals.add_characters(length)
        value = self._compile(tree)
        self._totals.add_terms(value.size.terms)
        self.lets[name] = Let(value, length)

    def define_given(self, name: str) -> None:
        """Make a let of a number that the analysis gives."""
        step = self._build.given(name)
        self.program.written[step] = name
        self.lets[name] = Let(operand_at(self.program, step, 1, sizes.LONG_TERM), length=0)

    def result(self, text: str, tree: Node, *, condition: bool) -> int:
        """Compile one number, or one condition, about the whole cohort, and return its step."""
        self._totals.add_characters(self._length_written_out(text, tree))
        value = self._as(CONDITION if condition else NUMBER, self._compile(tree))
        refuse_value_for_each_item(value)
        self._totals.add_terms(value.size.terms)
        return value.step

    def _length_written_out(self, text: str, tree: Node) -> int:
        used = lets_used(tree, self.lets, self.program.shape)
        return len(text) + sum(self.lets[name].length for name in used)

    def _compile(self, node: Node) -> Operand:
        program = self.program
        match node:
            case Constant():
                step = self._build.number(node.value)
                return operand_at(program, step, node.column, sizes.of_number(node.value))
            case Text():
                step = self._build.text(node.text)
                return operand_at(program, step, node.column, sizes.SHORT_TERM)
            case Name() if node.name in self.lets:
                return self.lets[node.name].value._replace(column=node.column)
            case Name():  # `lets_used` has refused every other name
                return compile_key(program, node)
            case Reading():
                return compile_reading(program, node)
            case Operation():
                return self._operation(node)
            case Chain() if node.operators[0] in COMPARISONS:
                return self._comparison(node)
            case Chain():
                return self._arithmetic(node)
            case Statistic():
                return self._keep_text(node, compile_statistic(program, node))
            case Call():
                return self._keep_text(node, self._call(node))

    def _operation(self, node: Operation) -> Operand:
        operator = node.operator
        if operator == "abs" and len(node.operands) != 1:
            raise ExpressionError(node.column, "abs takes one number. Write abs(x).")
        if operator in ("min", "max") and len(node.operands) < 2:
            cause = f"{operator} takes two numbers or more. Write {operator}(x, y)."
            raise ExpressionError(node.column, cause)
        type = CONDITION if operator in KEYWORDS else NUMBER
        operands = [self._as(type, self._compile(operand)) for operand in node.operands]

        step = operands[0].step
        if operator in ("+", "-"):  # a sign: -x is 0 - x
            step = self._build.apply(operator, self._build.number(0), step)
        elif operator in ("not", "abs"):
            step = self._build.apply(operator, step, type=type)
        else:
            for operand in operands[1:]:
                step = self._build.apply(operator, step, operand.step, type=type)
        size = sizes.of_choice([operand.size for operand in operands])
        return result_of(self.program, step, node.column, operands, size)

    def _comparison(self, node: Chain) -> Operand:
        """a < b <= c is compiled as a < b and b <= c."""
        operands = [self._compile(operand) for operand in node.operands]
        is_equality = all(symbol in ("==", "!=") for symbol in node.operators)
        of_text = is_equality and all(operand.type in (TEXT, CELL) for operand in operands)
        operands = [self._as(TEXT if of_text else NUMBER, operand) for operand in operands]

        step = None
        for symbol, (left, right) in zip(node.operators, pairwise(operands), strict=True):
            operation = f"text {symbol}" if of_text else symbol
            holds = self._build.apply(operation, left.step, right.step, type=CONDITION)
            step = holds if step is None else self._build.apply("and", step, holds, type=CONDITION)
        assert step is not None
        size = sizes.of_choice([operand.size for operand in operands])
        return result_of(self.program, step, node.column, operands, size)

    def _arithmetic(self, node: Chain) -> Operand:
        operands = [self._compile(operand) for operand in node.operands]
        operands = [self._as(NUMBER, operand) for operand in operands]
        step = operands[0].step
        size = operands[0].size
        for symbol, right in zip(node.operators, operands[1:], strict=True):
            # Exact quotients of a million items would have no common denominator worth having.
            is_rounded = symbol == "/" and right.level == ITEM
            step = self._build.apply("rounded /" if is_rounded else symbol, step, right.step)
            size = sizes.of_arithmetic(symbol, size, right.size)
        return result_of(self.program, step, node.column, operands, size)

    def _call(self, call: Call) -> Operand:
        if not takes_count(call.function, len(call.operands)):
            raise wrong_count(call)
        arguments = [self._compile(operand) for operand in call.operands]
        if call.function in AGGREGATES:
            where = self._as(CONDITION, self._compile(call.where)) if call.where else None
            return compile_aggregate(self.program, call, arguments, where)
        if call.function in DIFFERENCES:
            step = compile_difference(self.program, call, arguments)
            return operand_at(self.program, step, call.column, sizes.LONG_TERM)
        if call.function == "if":
            return self._if(call, *arguments)

        numbers = [self._as(NUMBER, argument) for argument in arguments]
        if call.function in RESAMPLED:
            step = compile_interval(self.program, call, numbers)
        else:
            step = self._build.apply(call.function, *(number.step for number in numbers))
        size = sizes.of_function([number.size for number in numbers])
        return result_of(self.program, step, call.column, numbers, size)

    def _if(self, call: Call, condition: Operand, then: Operand, otherwise: Operand) -> Operand:
        # A cell takes the type of the other branch. Any other mixture is refused.
        types = (then.type, otherwise.type)
        type = next(first for first in (CONDITION, NUMBER, TEXT, CELL) if first in types)
        if type != CELL:
            then = self._as(type, then)
            otherwise = self._as(type, otherwise)
        operands = [self._as(CONDITION, condition), then, otherwise]
        step = self._build.apply("if", *(operand.step for operand in operands), type=type)
        size = sizes.of_choice([operand.size for operand in operands])
        return result_of(self.program, step, call.column, operands, size)

    def _keep_text(self, call: Statistic | Call, result: Operand) -> Operand:
        """Notes how a call was first written, if it gives the cohort a number, for reports."""
        if result.type == NUMBER and result.level == COHORT:
            self.program.written.setdefault(result.step, call.text)
        return result

    def _as(self, type: str, operand: Operand) -> Operand:
        return as_type(self.program, type, operand)
