"""Every mutant is compiled into its module at import, behind a switch. No file is changed."""

import ast
import collections
from dataclasses import dataclass
from fnmatch import fnmatch
from importlib.machinery import PathFinder, SourceFileLoader

TARGETS = ["strands.interrupt.*", "strands.tools._call*", "strands.approvals._policy", "strands.session._keeper"]
SWAPPED_CALLS = {"min": "max", "max": "min", "any": "all", "all": "any", "copy_tree": "lambda same: same"}
SWAPPED_BOUNDS = {ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt}


@dataclass(frozen=True)
class Mutant:
    function: str
    change: str
    line: int

    @property
    def name(self):
        """It has no line number, so it outlasts edits elsewhere."""
        return f"{self.function}: {self.change}"


class Switchboard:
    """Turns mutants on, and notes those that would have made a difference. It is also the import hook."""

    def __init__(self):
        self.mutants, self.reached, self.active = [], set(), set()

    def is_on(self, number):
        self.reached.add(number)
        return number in self.active

    def force(self, number, to, value):
        return to if bool(value) != to and self.is_on(number) else value

    def find_spec(self, name, path, target=None):
        if not any(fnmatch(name, pattern) for pattern in TARGETS):
            return None
        spec = PathFinder.find_spec(name, path)
        spec.loader = Loader(name, spec.origin, self)
        return spec


class Loader(SourceFileLoader):
    def __init__(self, name, path, board):
        super().__init__(name, path)
        self.board = board

    def exec_module(self, module):
        mutator = Mutator(self.name.removeprefix("strands."), self.board.mutants)
        tree = ast.fix_missing_locations(mutator.visit(ast.parse(self.get_source(self.name))))
        vars(module).update(_is_on=self.board.is_on, _force=self.board.force)
        exec(compile(tree, self.path, "exec"), vars(module))


def call(function, *arguments):
    nodes = [each if isinstance(each, ast.AST) else ast.Constant(each) for each in arguments]
    return ast.Call(ast.Name(function, ast.Load()), nodes, [])


def expression(text):
    return ast.parse(text, mode="eval").body


def is_kept(target):
    """Dropping the assignment of a local would only give a NameError."""
    return isinstance(target, (ast.Attribute, ast.Subscript))


class Mutator(ast.NodeTransformer):
    """Forces conditions, drops operands, statements and copies, flips flags and moves bounds."""

    def __init__(self, module, mutants):
        self.place, self.mutants = [module], mutants
        self.in_function, self.uses = False, collections.Counter()

    def visit(self, node):
        if isinstance(node, (ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)):
            return self.definition(node)
        if not self.in_function or not isinstance(node, (ast.expr, ast.stmt, ast.comprehension)):
            return self.generic_visit(node)
        if isinstance(node, (ast.Assert, ast.JoinedStr)) or ast.unparse(node).startswith("logger."):
            return node
        node.text = ast.unparse(node)
        return super().visit(node)

    def definition(self, node):
        outer, self.in_function = self.in_function, not isinstance(node, ast.ClassDef)
        self.place.append(node.name)
        node.body = [self.visit(statement) for statement in node.body]
        self.place.pop()
        self.in_function = outer
        return node

    def number(self, node, change):
        function, text = ".".join(self.place), f"{node.text[:70].rstrip()} => {change}"
        self.uses[function, text] += 1
        count = self.uses[function, text]
        self.mutants.append(Mutant(function, text if count == 1 else f"{text} #{count}", node.lineno))
        return len(self.mutants) - 1

    def either(self, node, change, mutated, original):
        return ast.IfExp(call("_is_on", self.number(node, change)), mutated, original)

    def forced(self, node, *values):
        result = self.visit(node)
        for value in values:
            result = call("_force", self.number(node, value), value, result)
        return result

    def condition(self, node):
        """Of `and` and `or`, the other way is covered by dropping each operand in turn."""
        ways = [isinstance(node.op, ast.Or)] if isinstance(node, ast.BoolOp) else [True, False]
        return self.forced(node, *ways)

    def droppable(self, node):
        self.generic_visit(node)
        if self.place[-1] == "__init__":
            return node
        return ast.If(call("_is_on", self.number(node, "dropped")), [ast.Pass()], [node])

    visit_AugAssign = visit_Delete = visit_Raise = droppable

    def visit_Expr(self, node):
        return self.droppable(node) if isinstance(node.value, (ast.Call, ast.Await)) else node

    def visit_Assign(self, node):
        target, value = node.targets[0], node.value
        if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple) and self.place[-1] != "__init__":
            value.elts = [self.assigned(*pair) for pair in zip(target.elts, value.elts, strict=True)]
            return node
        return self.droppable(node) if is_kept(target) else self.generic_visit(node)

    def assigned(self, target, value):
        target.text, value = ast.unparse(target), self.visit(value)
        return self.either(target, "unchanged", expression(target.text), value) if is_kept(target) else value

    def visit_If(self, node):
        test, node.test = self.condition(node.test), None
        self.generic_visit(node).test = test
        return node

    visit_IfExp = visit_If

    def visit_comprehension(self, node):
        node.iter, node.ifs = self.visit(node.iter), [self.condition(test) for test in node.ifs]
        return node

    def visit_BoolOp(self, node):
        neutral = isinstance(node.op, ast.And)
        node.values = [
            each if ast.unparse(each) in ("{}", "()") else self.forced(each, neutral) for each in node.values
        ]
        return node

    def visit_Return(self, node):
        if not isinstance(node.value, (ast.Compare, ast.UnaryOp)):
            return self.generic_visit(node)
        node.value = self.condition(node.value)
        return node

    def visit_Constant(self, node):
        if not isinstance(node.value, bool):
            return node
        return self.either(node, not node.value, ast.Constant(not node.value), node)

    def visit_Compare(self, node):
        self.generic_visit(node)
        if (bound := SWAPPED_BOUNDS.get(type(node.ops[0]))) is None:
            return node
        return self.either(
            node, "other bound", ast.Compare(node.left, [bound(), *node.ops[1:]], node.comparators), node
        )

    def visit_Call(self, node):
        self.generic_visit(node)
        if isinstance(node.func, ast.Name) and (other := SWAPPED_CALLS.get(node.func.id)):
            node.func = self.either(node, other if other.isalpha() else "no copy", expression(other), node.func)
        return node
