"""What keeps the core readable: typed rules, docstrings, and one owner for pages and versions."""

import ast
import re
from functools import cached_property
from importlib import import_module
from inspect import isclass, isfunction, unwrap
from pathlib import Path
from pkgutil import walk_packages
from typing import Any, Dict, get_args, get_type_hints  # noqa: UP035

import pytest

ROOT = Path(__file__).parents[1]
PRODUCT = ("idkmesh", "ledger", "schemas", "store", "web/python")


def function_in(member):
    """The function behind a member of a module or a class, if there is one."""
    if isinstance(member, property):
        return member.fget
    if isinstance(member, cached_property):
        return member.func
    function = unwrap(member) if callable(member) or isinstance(member, classmethod) else None
    return function if isfunction(function) else None


def functions_of(package_name):
    """Each function and method that is written in a package, with its class if it has one."""
    package = import_module(f"idkmesh_ledger.{package_name}")
    for found in walk_packages(package.__path__, f"{package.__name__}."):
        module = import_module(found.name)
        classes = [member for member in vars(module).values() if isclass(member)]
        for owner in [module, *classes]:
            for function in map(function_in, vars(owner).values()):
                if function and function.__code__.co_filename == module.__file__:
                    yield function, owner if isclass(owner) else None


def name_of(function):
    return f"{function.__module__}.{function.__qualname__}"


def is_untyped(annotation):
    if isinstance(annotation, list):  # the parameters of a Callable
        return any(map(is_untyped, annotation))
    return annotation in (Any, dict, Dict) or any(map(is_untyped, get_args(annotation)))  # noqa: UP006


def test_no_rule_takes_or_gives_untyped_data():
    functions = [function for function, _ in functions_of("core.rules")]
    assert "idkmesh_ledger.core.rules.kept.BranchEntry.body" in map(name_of, functions)
    untyped = [
        f"{name_of(function)}: {name}"
        for function in functions
        for name, annotation in get_type_hints(function).items()
        if is_untyped(annotation)
    ]
    assert untyped == []


def test_untyped_data_is_found_however_deep_it_lies():
    assert all(map(is_untyped, [Any, dict, list[dict[str, Any]], dict | None]))
    assert not any(map(is_untyped, [object, dict[str, int], list[str] | None]))


def has_docstring(function, owner):
    inherited = (vars(base).get(function.__name__) for base in owner.__mro__) if owner else ()
    versions = [function, *filter(None, map(function_in, inherited))]
    return any(version.__doc__ for version in versions)


def test_every_public_function_of_the_core_says_what_it_does():
    public = [pair for pair in functions_of("core") if not pair[0].__name__.startswith("_")]
    assert "idkmesh_ledger.core.model.track.Track.slots" in (name_of(pair[0]) for pair in public)
    assert [name_of(pair[0]) for pair in public if not has_docstring(*pair)] == []


def places_with(search, outside):
    """The file and line of all that a search finds in the product, outside these paths."""
    paths = sorted(path for folder in PRODUCT for path in (ROOT / folder).rglob("*.py"))
    names = (path.relative_to(ROOT).as_posix() for path in paths)
    return [
        f"{name}:{node.lineno}"
        for name in names
        if not name.startswith(outside)
        for node in search(list(ast.walk(ast.parse((ROOT / name).read_bytes()))))
    ]


def named_pages(nodes):
    """The calls that ask for a page by name. A fresh `Pages()` is scratch space, and no state."""
    assignments = (node for node in nodes if isinstance(node, ast.Assign))
    scratch = {
        ast.unparse(node.targets[0]) for node in assignments if ast.unparse(node.value) == "Pages()"
    }
    for call in (node for node in nodes if isinstance(node, ast.Call)):
        owner, _, called = ast.unparse(call.func).rpartition(".")
        if called in ("Page", "Column", "BytesColumn", "HashTable") and call.args:
            owner = ast.unparse(call.args[0])
        elif called not in ("get", "edit", "put"):
            continue
        if owner.endswith("pages") and owner not in scratch:
            yield call


def test_only_the_model_and_the_chain_name_a_page():
    owners = "idkmesh/core/model/", "ledger/verify/", "ledger/write/account.py"
    assert places_with(named_pages, outside=owners) == []


def versions_beside_numbers(nodes):
    """The comparisons of a rules version with a number, or with several."""
    version = r"(rules(_after|_of)?(\(.*\))?|since|version\w*(\(.*\))?\.number)('\])?$"
    for node in (node for node in nodes if isinstance(node, ast.Compare)):
        sides = [ast.unparse(side) for side in (node.left, *node.comparators)]
        has_version = any(re.search(version, side, re.IGNORECASE) for side in sides)
        if has_version and any(re.fullmatch(r"\W*\d[\d\W]*", side) for side in sides):
            yield node


def test_only_the_table_of_versions_compares_a_rules_version_with_a_number():
    # The advice on answers tells answer-key@2 from answer-key@1 by the version that brought it.
    allowed = ("idkmesh/core/model/versions.py", "idkmesh/advice/answers.py")
    assert places_with(versions_beside_numbers, outside=allowed) == []


@pytest.mark.parametrize(
    ("search", "found", "twin"),
    [
        (named_pages, "chain.pages.get('forks')", "chain.pages.memo.get('forks')"),
        (named_pages, "self._pages.edit(name)", "cohort.edit()"),
        (named_pages, "Page(chain.pages, 'forks', list)", "ItemSet(chain.pages, number)"),
        (named_pages, "Column(pages, 'slots', 1)", "Column(Pages(), '', 1)"),
        (named_pages, "pages = chain.pages; pages.get('tip')", "pages = Pages(); pages.get('tip')"),
        (versions_beside_numbers, "chain.rules >= 2", "kind.since > chain.rules"),
        (versions_beside_numbers, "1 < body['rules']", "len(terms['rules']) > 1"),
        (versions_beside_numbers, "cohort.version.number in (1, 2)", "cohort.number == 1"),
        (versions_beside_numbers, "evaluator.since > 1", "chain.rules == NEWEST_RULES"),
    ],
)
def test_those_searches_find_what_they_are_for(search, found, twin):
    counts = [len(list(search(list(ast.walk(ast.parse(code)))))) for code in (found, twin)]
    assert counts == [1, 0]
