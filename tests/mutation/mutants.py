"""Compiles every mutant of a file into it at once, each behind a switch."""

import ast
import operator
from collections import Counter

SWITCH = "_switch_"  # the name under which compiled code finds the Switch
RAISED = " (raised)"  # noted after the name of a call that could be dropped, when it refuses
_WORDING = {"affected", "cause", "detail", "hint", "remedy", "spent", "wrong"}
_OF_ARRAYS = {"words < limit"}  # these have no one truth, so a switch on them would fail every test
_OPPOSITES = {"min": "max", "max": "min", "any": "all", "all": "any"}
_BOUNDARIES = {"Lt": "LtE", "LtE": "Lt", "Gt": "GtE", "GtE": "Gt"}
_ORDERS = {"Lt": operator.lt, "LtE": operator.le, "Gt": operator.gt, "GtE": operator.ge}


class Switch:
    """Turns some mutants on, and notes those that would have done something else than the code."""

    def __init__(self):
        self.active, self.differing = frozenset(), set()

    def on(self, mutant):
        self.differing.add(mutant)
        return mutant in self.active

    def force(self, mutant, forced, value):
        return forced if bool(value) != forced and self.on(mutant) else value

    def order(self, steps, *values):
        """A chain of comparisons such as `0 <= a < b`."""
        for (mutant, name), left, right in zip(steps, values, values[1:], strict=False):
            holds = _ORDERS[name](left, right)
            if holds != _ORDERS[_BOUNDARIES[name]](left, right) and self.on(mutant):
                holds = not holds
            if not holds:
                return False
        return True


def _call(method, *arguments):
    function = ast.Attribute(ast.Name(SWITCH, ast.Load()), method, ast.Load())
    nodes = [each if isinstance(each, ast.AST) else ast.Constant(each) for each in arguments]
    return ast.Call(function, nodes, [])


def _by_element(node):
    """`(a, b) == (c, d)` is two checks."""
    match node:
        case ast.Compare(ast.Tuple(left), [ast.Eq() | ast.NotEq() as test], [ast.Tuple(right)]):
            pairs = [ast.Compare(a, [test], [b]) for a, b in zip(left, right, strict=True)]
            joined = ast.BoolOp(ast.And() if isinstance(test, ast.Eq) else ast.Or(), pairs)
            return ast.fix_missing_locations(ast.copy_location(joined, node))
    return node


def _is_truth(node):
    return isinstance(node, ast.Compare) or isinstance(getattr(node, "op", None), ast.Not)


class Mutator(ast.NodeTransformer):
    """Fills `lines`, by each mutant's name. A name quotes the code, so it survives other edits."""

    def __init__(self, file):
        self.lines, self._file, self._scope, self._seen = {}, file, [], Counter()
        self._in_function = False

    def _name(self, node, change):
        name = f"{self._file} {'.'.join(self._scope)}: {ast.unparse(node)[:80]} -> {change}"
        self._seen[name] += 1
        name += f" #{self._seen[name]}" if self._seen[name] > 1 else ""
        self.lines[name] = node.lineno
        return name

    def visit(self, node):
        if isinstance(node, ast.ClassDef | ast.FunctionDef):
            outside = self._in_function
            self._scope.append(node.name)
            self._in_function = isinstance(node, ast.FunctionDef)
            node.body = [self.visit(statement) for statement in node.body]
            self._scope.pop()
            self._in_function = outside
            return node
        if isinstance(node, ast.Module):
            return self.generic_visit(node)
        if not self._in_function or isinstance(node, ast.JoinedStr | ast.Assert):
            return node
        return super().visit(_by_element(node))

    def _forced(self, node, *values):
        """A condition that can be made always true, or always false."""
        node = _by_element(node)
        if isinstance(node, ast.BoolOp):  # forcing one of its operands is the finer change
            values = set(values) - {isinstance(node.op, ast.And)}
        names = {value: self._name(node, value) for value in values}
        if isinstance(node, ast.BoolOp):
            node = self.visit_BoolOp(node, is_condition=True)
        else:
            node = self._ordered(node) if isinstance(node, ast.Compare) else self.visit(node)
        for value, name in names.items():
            node = _call("force", name, value, node)
        return node

    def visit_If(self, node):
        # A check that refuses everything is not worth a run.
        is_check = isinstance(node, ast.If) and isinstance(node.body[-1], ast.Raise)
        test, node.test = self._forced(node.test, False, *[True][is_check:]), ast.Constant(0)
        self.generic_visit(node).test = test
        return node

    visit_IfExp = visit_If

    def visit_comprehension(self, node):
        node.iter = self.visit(node.iter)
        node.ifs = [self._forced(test, False, True) for test in node.ifs]
        return node

    def visit_BoolOp(self, node, is_condition=False):
        *others, last = node.values
        neutral = isinstance(node.op, ast.And)
        node.values = [self._forced(each, neutral) for each in others]
        is_default = not is_condition and not _is_truth(last)  # as in `found or []`
        node.values.append(self.visit(last) if is_default else self._forced(last, neutral))
        return node

    def visit_Compare(self, node):
        return node if ast.unparse(node) in _OF_ARRAYS else self._forced(node, False, True)

    def _ordered(self, node):
        names = [type(each).__name__ for each in node.ops]
        if not _ORDERS.keys() >= set(names):
            return self.generic_visit(node)
        steps = tuple((self._name(node, _BOUNDARIES[name]), name) for name in names)
        return _call("order", steps, *map(self.visit, [node.left, *node.comparators]))

    def visit_BinOp(self, node):
        match node:
            case ast.BinOp(left, ast.Add() | ast.Sub(), ast.Constant(1) as one):
                on = _call("on", self._name(node, "no 1"))
                return ast.BinOp(self.visit(left), node.op, ast.IfExp(on, ast.Constant(0), one))
        return self.generic_visit(node)

    def visit_Call(self, node):
        if opposite := _OPPOSITES.get(getattr(node.func, "id", None)):
            on = _call("on", self._name(node, opposite))
            self.generic_visit(node).func = ast.IfExp(on, ast.Name(opposite, ast.Load()), node.func)
            return node
        return self.generic_visit(node)

    def _droppable(self, node):
        on = _call("on", self._name(node, "dropped"))
        return ast.If(on, [ast.Pass()], [self.generic_visit(node)])

    visit_AugAssign = visit_Delete = visit_Break = visit_Continue = _droppable

    def visit_Expr(self, node):
        if not isinstance(node.value, ast.Call):
            return self.generic_visit(node)
        switched = self._droppable(node)
        note = ast.Expr(_call("on", switched.test.args[0].value + RAISED))
        return ast.Try([switched], [ast.ExceptHandler(None, None, [note, ast.Raise()])], [], [])

    def visit_Assign(self, node):
        target = node.targets[0]
        if getattr(target, "id", None) in _WORDING:
            return node
        is_update = isinstance(target, ast.Subscript | ast.Attribute) and len(node.targets) == 1
        if is_update and self._scope[-1] != "__init__":
            return self._droppable(node)
        return self.generic_visit(node)

    def visit_Raise(self, node):
        return node  # its condition is mutated, and the rest is wording

    def visit_ExceptHandler(self, node):
        self.generic_visit(node)
        if isinstance(last := node.body[-1], ast.Raise):
            on = _call("on", self._name(last, "dropped"))
            node.body[-1] = ast.If(on, [ast.Pass()], [last])
        return node


def compile_mutants(source, file):
    """Gives the code, and each mutant's line by its name."""
    mutator = Mutator(file)
    tree = ast.fix_missing_locations(mutator.visit(ast.parse(source)))
    return compile(tree, file, "exec", dont_inherit=True), mutator.lines
