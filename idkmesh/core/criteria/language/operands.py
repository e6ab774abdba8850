"""A compiled part of an expression, and what an operation can demand of one: its type and level."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from idkmesh_ledger.core.criteria.arithmetic.spans import Span
from idkmesh_ledger.core.criteria.language import sizes
from idkmesh_ledger.core.criteria.language.building import Builder
from idkmesh_ledger.core.criteria.language.calculator import Calculator
from idkmesh_ledger.core.criteria.language.program import (
    CELL,
    COHORT,
    CONDITION,
    CONSTANT,
    ITEM,
    Program,
)
from idkmesh_ledger.core.criteria.language.sizes import Size
from idkmesh_ledger.core.criteria.language.tokens import ExpressionError
from idkmesh_ledger.core.criteria.language.vocabulary import SCALARS
from idkmesh_ledger.core.criteria.shape import COMMA_NUMBER, NUMBER, TEXT
from idkmesh_ledger.ledger.verify.allowance import Allowance
from idkmesh_ledger.messages import shown

_NOUNS = {NUMBER: "a number", CONDITION: "a condition", TEXT: "text"}
# By the type that was found, and the type that is needed.
_REMEDIES = {
    (NUMBER, CONDITION): "Compare it, as in x >= 2.",
    (CONDITION, NUMBER): "Join conditions with and, or, not.",
    (TEXT, CONDITION): 'Compare it, as in x == "true".',
    (TEXT, NUMBER): "Text can only be compared with == and !=.",
    (NUMBER, TEXT): 'Put it in quotes, or declare the value as "text".',
    (CONDITION, TEXT): 'Write if(x, "yes", "no").',
}


class Operand(NamedTuple):
    """A part of an expression that has been checked, and whose steps are in the program."""

    step: int
    type: str  # the type of that step
    level: int  # the level of that step
    column: int  # where it is written
    size: Size


def operand_at(program: Program, step: int, column: int, size: Size) -> Operand:
    """The operand whose value is that of this step."""
    return Operand(step, program.steps[step].type, program.steps[step].level, column, size)


def result_of(
    program: Program, step: int, column: int, operands: Sequence[Operand], size: Size
) -> Operand:
    """The result of an operation, once its operands' levels agree and its size is allowed."""
    if any(operand.level == COHORT for operand in operands):
        for operand in operands:
            refuse_value_for_each_item(operand)
    if program.steps[step].type == CONDITION:
        return operand_at(program, step, column, Size(size.terms))  # it has no factors
    sizes.require_within_limits(size, column)
    return operand_at(program, step, column, size)


def refuse_value_for_each_item(operand: Operand) -> None:
    """Refuse the operand unless it has one value for the whole cohort."""
    if operand.level == ITEM:
        raise ExpressionError(
            operand.column,
            "this has a value for each item, where one for the cohort is needed. Put it in an "
            "aggregate, as in mean(x).",
        )


def as_type(program: Program, needed: str, operand: Operand) -> Operand:
    """The operand, if it has the needed type. A cell serves as text, or is read as a number."""
    if operand.type == CELL and needed == NUMBER:
        step = _cell_as_number(program, operand.step, operand.column)
        return operand._replace(step=step, type=NUMBER)
    found = TEXT if operand.type == CELL else operand.type
    if found != needed:
        cause = f"this is {_NOUNS[found]}, where {_NOUNS[needed]} is needed."
        raise ExpressionError(operand.column, f"{cause} {_REMEDIES[found, needed]}")
    return operand


def _cell_as_number(program: Program, cell: int, column: int) -> int:
    """The step that reads the same cell as a number. `cell` may be an `if` between cells."""
    step = program.steps[cell]
    if step.operation == "if":
        condition, then, otherwise = step.inputs
        then = _cell_as_number(program, then, column)
        otherwise = _cell_as_number(program, otherwise, column)
        return Builder(program).apply("if", condition, then, otherwise)
    if step.operation == "key":
        subject = "the key"
        type = program.shape.key
    else:
        subject = f"the column {shown(step.column)}"
        type = (program.shape.columns or {}).get(step.column, NUMBER)  # sealed ones must pass
    reads_commas = program.shape.reads_decimal_commas
    if type != NUMBER and not (type == COMMA_NUMBER and reads_commas):
        raise ExpressionError(
            column,
            f"{subject} is used as a number, but is not one for every item. Write each as in "
            "-1234.5, and leave none empty; or compare it with text in quotes.",
        )
    return program.add(step._replace(type=NUMBER, decimal_comma=reads_commas))


def fixed_number(
    program: Program, operand: Operand, name: str, least: Fraction, most: Fraction
) -> Fraction:
    """The value of an argument that must be known at the freeze, and lie in this range."""
    number = as_type(program, NUMBER, operand)
    operations = {program.steps[at].operation for at in program.needed([number.step])}
    if number.level == CONSTANT and operations.isdisjoint(SCALARS):
        (value,) = Calculator(program, [number.step], [], Allowance()).calculate([])
        if isinstance(value, Span) and least <= value.low <= most:
            return value.low
    cause = f"{name} must be a fixed number from {float(least):g} to {float(most):g}."
    raise ExpressionError(operand.column, f"{cause} Write one.")
