"""One spelling for the many in which LaTeX, Unicode and plain text write the same mathematics."""

import re
from collections.abc import Callable

from idkmesh_ledger.core.evaluators.final.characters import plain

SCALES = {
    "hundred": 2,
    "thousand": 3,
    "lakh": 5,
    "million": 6,
    "crore": 7,
    "billion": 9,
    "bn": 9,
    "trillion": 12,
    "百": 2,
    "千": 3,
    "万": 4,
    "亿": 8,
}

_SYMBOLS = str.maketrans(
    {
        **dict.fromkeys("\u00b7\u00d7\u22c5", "*"),
        "÷": "/",
        "°": "^\\circ ",
        "½": "\\frac12 ",
        "¼": "\\frac14 ",
        "¾": "\\frac34 ",
        "√": "\\sqrt ",
        "π": "\\pi ",
        "θ": "\\theta ",
        "∞": "\\infty ",
        "∅": "\\emptyset ",
        "±": "\\pm ",
        "≤": "\\le ",
        "≥": "\\ge ",
        "≠": "\\ne ",
        "≈": "\\approx ",
        "∈": "\\in ",
        "\u222a": "\\cup ",
        "€": "\\euro ",
        "£": "\\pounds ",
        "¥": "\\yen ",
        "\n": " ",
    }
)
_SMALL_DIGITS = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹₀₁₂₃₄₅₆₇₈₉", "-01234567890123456789")

_COMMANDS = {
    **dict.fromkeys(["left", "right", "big", "Big", "bigl", "bigr", "Bigl", "Bigr", "!"], ""),
    **dict.fromkeys(["displaystyle", "textstyle", "rm", "bf", "(", ")", "[", "]"], ""),
    **dict.fromkeys([" ", ",", ";", ":", "quad", "qquad"], " "),
    **dict.fromkeys(["dfrac", "tfrac", "cfrac"], "\\frac"),
    **dict.fromkeys(["dbinom", "tbinom"], "\\binom"),
    **dict.fromkeys(["cdot", "times", "ast"], "*"),
    **dict.fromkeys(["leq", "leqslant"], "\\le"),
    **dict.fromkeys(["geq", "geqslant"], "\\ge"),
    "neq": "\\ne",
    "lt": "<",
    "gt": ">",
    "div": "/",
    "varnothing": "\\emptyset",
    "lbrace": "\\{",
    "rbrace": "\\}",
    "lvert": "|",
    "rvert": "|",
    "vert": "|",
    "%": "%",
    "$": "\\dollar ",
    "degree": "^\\circ",
}
_FONT = r"\\(?:text(?:bf|it|rm|normal)?|math(?:bf|it|rm)|mbox|operatorname|boldsymbol|boxed)\b ?"
_THREE_DIGITS = "[0-9]{3}(?![0-9])"

# Each is applied to the whole text, in this order.
_STEPS: tuple[tuple[str, str | Callable[[re.Match[str]], str]], ...] = (
    ("[⁻⁰¹²³⁴-⁹]+", lambda run: f"^{{{run[0].translate(_SMALL_DIGITS)}}}"),
    ("[₀-₉]+", lambda run: f"_{{{run[0].translate(_SMALL_DIGITS)}}}"),
    # LaTeX's marks for thousands, and for decimals.
    (rf"(?<=[0-9])(?:\{{, ?\}}|,\\! ?|\\,)(?={_THREE_DIGITS})", ""),
    (r"(?<=[0-9])\{,\}", "."),
    # Room between a matrix's rows, an ordinal's ending, and GSM8K's notes for a calculator.
    (r"(?<=\\\\)\[[0-9.]+[a-z]{2}\]|\^\{\\[a-z]+\{(?:st|nd|rd|th)\}\}|<<[^<>]*>>", ""),
    ("<=", r"\\le "),
    (">=", r"\\ge "),
    # Commands, the delimiters of formulas, and Markdown.
    (r"\\([A-Za-z]+|.)", lambda command: _COMMANDS.get(command[1], command[0])),
    (r"(?<=[0-9a-z)])\*\*(?=[0-9(])", "^"),
    (r"\*\*|[$`]", ""),
    ("~", " "),
    (r"(?<=[0-9]) +\\Omega\b", " ohm"),
    (r"\^ ?(?:\\circ|\{ ?\\circ ?\})", " degree "),
    ("%", " percent "),
    (r"\^ ?\{ ?\+?(-?[0-9]+) ?\}", r"^\1 "),
    (_FONT + r"\{([^{}]*)\}", r" \1 "),
    (_FONT, ""),
    (" +", " "),
    # Matrices.
    (r"\\begin\{[pb]matrix\}|[(\[] ?\\begin\{array\}\{[clr]+\}", r"\\matrix "),
    (r"(?:\\\\ ?)?(?:\\end\{[pb]matrix\}|\\end\{array\} ?[)\]])", r"\\endmatrix "),
    # Thousands in plain text. Before a closing bracket, as in (1,200), a comma parts two numbers.
    (
        rf"(?<![0-9.,^_])[1-9][0-9]{{0,2}}(?:[, ']{_THREE_DIGITS})+"
        rf"(?![ ']{_THREE_DIGITS}|,[0-9]|[)\]]|\\\}})",
        lambda number: re.sub("[, ']", "", number[0]),
    ),
    # Fractions.
    (" and a half", r"\\frac12"),
    (r"\\frac ?([0-9])", r"\\frac{\1}"),
    (r"(?<![0-9.^_/])([0-9]+) ([0-9]+)/([0-9]+)", r"\1\\frac{\2}{\3}"),
    # Words. 千克 and 千米 are units.
    (r"(?<![\\A-Za-z])(sqrt|pi|sin|cos|tan|ln|log)(?![A-Za-z])", r"\\\1"),
    (r"(?i)\binfinity\b", r"\\infty"),
    (r"(?i)\bnegative ", "-"),
    (
        rf"(?i)(?<![A-Za-z])({'|'.join(SCALES)})s?(?![A-Za-z克米瓦分])",
        lambda word: f" *10^{SCALES[word[1].lower()]} ",
    ),
    (r"\b(?:and|or)\b|[;和或]", ","),
    (r"(?<=[A-Za-z])\.(?![0-9])", ""),
    (" +", " "),
)
_COMPILED = [(re.compile(pattern, re.ASCII), replacement) for pattern, replacement in _STEPS]


def respelled(answer: str) -> str:
    """The answer in that one spelling."""
    text = plain(answer).translate(_SYMBOLS)
    for pattern, replacement in _COMPILED:
        if pattern.search(text):  # few steps apply, and this is quicker
            text = pattern.sub(replacement, text)
    return text.lstrip(" ").rstrip(" .,")
