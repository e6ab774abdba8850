"""A criterion's frozen form, and its compilation against a cohort."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from graphlib import CycleError, TopologicalSorter
from typing import Any, Final, NamedTuple

from idkmesh_ledger.core.criteria.checking import Checked, check, lets_used, require
from idkmesh_ledger.core.criteria.results import Shape
from idkmesh_ledger.core.criteria.syntax import KEYWORDS, NAME, ExpressionError, Node, parse
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.store.text import shown

VERSION: Final = 1
INCOMPLETE: Final = "INCOMPLETE"
UNDEFINED: Final = "UNDEFINED"
DESCRIPTIVE: Final = "DESCRIPTIVE"

MAX_LETS = 200
MAX_RULES = 50
MAX_NAME = 64  # characters of a let's name or a label
MAX_LENGTH = 4000
MAX_TERMS = 2000

_FIELDS = ("let", "pass_if", "rules", "otherwise", "errors", "voids")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


class Rule(NamedTuple):
    verdict: str
    when: str
    condition: Node


class Criterion(NamedTuple):
    shape: Shape
    lets: dict[str, Node]  # each after those that it uses
    rules: tuple[Rule, ...]
    otherwise: str | None  # None only where there are no rules
    errors: str
    voids: bool


def normalize(table: Mapping[str, Any]) -> dict[str, Any]:
    """The frozen form of a user's [criterion] table. `compile_criterion` checks its expressions."""
    if not isinstance(table, Mapping):
        raise InputError('criterion must be a table, such as { pass_if = "n() > 0" }.')
    version = table.get("version", VERSION)
    if type(version) is not int or version != VERSION:
        raise InputError(
            f"criterion: only version {VERSION} is known here; another needs a newer release."
        )
    for field in table:
        if field not in (*_FIELDS, "version"):
            raise InputError(
                f"criterion has no field {shown(field)}. Use one of: {', '.join(_FIELDS)}."
            )
    errors, voids = table.get("errors", "incorrect"), table.get("voids", False)
    if errors not in ("incorrect", "exclude"):
        raise InputError('criterion: errors must be "incorrect" or "exclude".')
    if not isinstance(voids, bool):
        raise InputError("criterion: voids must be true or false, without quotes.")
    rules, otherwise = _rules(table)
    return {
        "version": VERSION,
        "let": _lets(table.get("let", {})),
        "rules": rules,
        "otherwise": otherwise,
        "errors": errors,
        "voids": voids,
    }


def compile_criterion(frozen: Mapping[str, Any], shape: Shape) -> Criterion:
    """Refuses whatever could not be evaluated on a cohort of this shape. `frozen` is untrusted."""
    if normalize(frozen) != frozen:
        raise InputError("criterion is not in its frozen form. Pass it through normalize first.")
    texts: dict[str, str] = dict(sorted(frozen["let"].items()))
    parsed, uses = {}, {}
    for name, text in texts.items():
        with _located(f"let {name}", text):
            parsed[name] = parse(text)
            uses[name] = sorted(set(lets_used(parsed[name], texts)))
    lets = {name: parsed[name] for name in _in_order(uses)}

    checked: dict[str, Checked] = {}
    for name, node in lets.items():
        with _located(f"let {name}", texts[name]):
            checked[name] = check(node, checked, shape)
    terms = sum(let.terms for let in checked.values())

    rules = []
    for number, rule in enumerate(frozen["rules"], 1):
        with _located(f"rule {number}", rule["when"]):
            node = parse(rule["when"])
            used = {name: checked[name] for name in lets_used(node, texts)}
            condition = check(node, used, shape)
            require(node, condition, condition=True)
        terms += condition.terms
        rules.append(Rule(rule["verdict"], rule["when"], node))
    if terms > MAX_TERMS:
        raise InputError(
            f"criterion: with every let written out in full, it has over {MAX_TERMS} numbers and "
            "statistics. Simplify it."
        )
    return Criterion(
        shape, lets, tuple(rules), frozen["otherwise"], frozen["errors"], frozen["voids"]
    )


@contextmanager
def _located(place: str, text: str) -> Iterator[None]:
    try:
        yield
    except ExpressionError as error:
        start = max(0, error.column - 30) if len(text) > 55 else 0
        excerpt = f"{'...' if start else ''}{shown(text[start:])}"
        raise InputError(
            f"criterion, {place}, column {error.column} of {excerpt}: {error}"
        ) from None


def _in_order(uses: Mapping[str, list[str]]) -> list[str]:
    try:
        return list(TopologicalSorter(uses).static_order())
    except CycleError as error:
        cycle = " uses ".join(reversed(error.args[1]))
        raise InputError(f"criterion: lets form a cycle ({cycle}). Break it.") from None


def _lets(lets: object) -> dict[str, str]:
    if not isinstance(lets, Mapping):
        raise InputError("""criterion: let must be a table, such as { b = 'wins("B", "A")' }.""")
    if len(lets) > MAX_LETS:
        raise InputError(f"criterion has more than {MAX_LETS} lets. Remove some.")
    texts = {}
    for name, value in lets.items():
        usable = isinstance(name, str) and len(name) <= MAX_NAME and NAME.fullmatch(name)
        if not usable or name in KEYWORDS:
            raise InputError(
                f"criterion: {shown(name)} cannot name a let. Use up to {MAX_NAME} ASCII letters, "
                "digits and _, not starting with a digit, and none of: and, or, not."
            )
        is_number = type(value) in (int, float) and abs(value) < 1e300
        texts[name] = _expression(repr(value) if is_number else value, f"let {name}")
    return dict(sorted(texts.items()))


def _rules(table: Mapping[str, Any]) -> tuple[list[dict[str, str]], str | None]:
    rules, otherwise = table.get("rules", []), table.get("otherwise")
    if "pass_if" in table:
        if "rules" in table:
            raise InputError("criterion has both pass_if and rules. Keep one.")
        rules = [{"verdict": "PASS", "when": _expression(table["pass_if"], "pass_if")}]
        otherwise = "FAIL" if otherwise is None else otherwise
    if not isinstance(rules, list | tuple):
        raise InputError('criterion: rules must be a list of { verdict = "...", when = "..." }.')
    if len(rules) > MAX_RULES:
        raise InputError(f"criterion has more than {MAX_RULES} rules. Join some with or.")
    frozen = [_rule(rule, f"rule {number}") for number, rule in enumerate(rules, 1)]
    if rules and otherwise is None:
        raise InputError(
            'criterion gives no verdict for when no rule holds. Add otherwise = "FAIL", or '
            "another label."
        )
    if not rules and otherwise is not None:
        raise InputError("criterion has otherwise but no rules. Add rules, or remove it.")
    return frozen, _label(otherwise, "otherwise") if rules else None


def _rule(rule: object, place: str) -> dict[str, str]:
    if not isinstance(rule, Mapping) or set(rule) != {"verdict", "when"}:
        raise InputError(
            f'criterion, {place}: write it as {{ verdict = "...", when = "..." }}, with no other '
            "field. In TOML, otherwise goes above the first [[criterion.rules]]."
        )
    return {"verdict": _label(rule["verdict"], place), "when": _expression(rule["when"], place)}


def _expression(text: object, place: str) -> str:
    if not isinstance(text, str):
        raise InputError(f"criterion, {place}: an expression is text. Put it in quotes.")
    if len(text) > MAX_LENGTH:
        raise InputError(
            f"criterion, {place}: longer than {MAX_LENGTH} characters. Move a part into a let."
        )
    return text


def _label(label: object, place: str) -> str:
    if not isinstance(label, str) or not 0 < len(label) <= MAX_NAME:
        raise InputError(
            f'criterion, {place}: a verdict is text of 1 to {MAX_NAME} characters, such as "PASS".'
        )
    if _CONTROL.search(label) or label != label.strip(" "):
        raise InputError(
            f"criterion, {place}: {shown(label)} has a control character, or a space at one end. "
            "Remove it."
        )
    if label.isascii() and label.upper() in (INCOMPLETE, UNDEFINED, DESCRIPTIVE, "CONTESTED"):
        raise InputError(
            f"criterion, {place}: only the ledger gives {label.upper()}. Choose another label."
        )
    return label
