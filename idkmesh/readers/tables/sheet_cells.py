"""Cells in which a workbook has lost the value that its author meant."""

import re

_ERROR = re.compile(r"#(N/A|DIV/0!|NAME\?|(NULL|NUM|REF|VALUE|SPILL|CALC)!)")
_SIXTEEN_DIGITS = re.compile("-?[0-9]{16}")
_ROUNDED = re.compile(r"-?[0-9]\.[0-9]{11,}e\+[0-9]+")


def is_sheet_error(cell: object) -> bool:
    """Whether the cell holds what a formula gives when it fails, such as #N/A."""
    return type(cell) is str and bool(_ERROR.fullmatch(cell))


def may_be_off_by_one(cell: object) -> bool:
    """Whether the cell is an even 16-digit number so large that an odd one could round to it."""
    if type(cell) is not str or not _SIXTEEN_DIGITS.fullmatch(cell):
        return False
    return abs(int(cell)) >= 2**53 and int(cell) % 2 == 0


def loss_in_sheet(cell: object) -> str | None:
    """What is wrong with a workbook's cell, and the remedy. None if nothing is."""
    if is_sheet_error(cell):
        return "the error of a formula. Correct it; if that text is meant, save the sheet as CSV"
    if type(cell) is str and _ROUNDED.fullmatch(cell):
        return (
            "a long number whose last digits the workbook has dropped. Store the column as text "
            "with every digit, or write the table as CSV"
        )
    return None
