""" "How it was computed", for someone who reads no Python. It comes from the code and its run alone."""

import ast
from collections.abc import Callable, Iterator

from agent.records import MethodLine
from agent.workflow.explain.filters import filter_of, query_of, sql_filters
from agent.workflow.explain.method_words import WORDS
from agent.workflow.explain.phrasing import STATISTICS, column_in_words, condition_in_words
from agent.workflow.explain.syntax import Program, called, parse, period_of, receiver
from agent.workflow.task import Task, Trial
from agent.workflow.wording import clipped, is_chinese
from sandbox.contract import Step

_MOST_LINES = 12
_PICKS = {"idxmax": "nlargest", "idxmin": "nsmallest", "nlargest": "nlargest", "nsmallest": "nsmallest"}
_SIGNS: dict[type, str] = {ast.Add: "+", ast.Sub: "−", ast.Mult: "×", ast.Div: "÷"}
_COMPARED: dict[type, str] = {
    ast.Gt: ">",
    ast.GtE: "≥",
    ast.Lt: "<",
    ast.LtE: "≤",
    ast.Eq: "=",
    ast.NotEq: "≠",
}


def describe(task: Task, trial: Trial) -> list[MethodLine]:
    if trial.execution is None:
        return []
    try:
        return _Account(task, trial.code, trial.execution.steps).lines()
    except RecursionError:  # an expression too deeply nested to put in words
        return []


class _Account:
    def __init__(self, task: Task, code: str, steps: list[Step]) -> None:
        self.tables = task.dataset.tables
        self.program = Program(code, task.dataset)
        self.steps = steps
        self.chinese = is_chinese(task.question)

    def lines(self) -> list[MethodLine]:
        placed = [(step.line, self._step(index, step)) for index, step in enumerate(self.steps)]
        told = [*self._tests(), *self._calculations(), *self._ratios(), *self._last_arithmetic()]
        placed += [(line, MethodLine(text=text)) for line, text in told]
        unique: dict[tuple[int, str], MethodLine] = {}
        for number, line in sorted(placed, key=lambda each: each[0]):
            unique.setdefault((number, line.text), line)
        body = list(unique.values())
        if len(body) > _MOST_LINES:
            body[_MOST_LINES:] = [MethodLine(text=self._say("more", count=len(body) - _MOST_LINES))]
        return [MethodLine(text=text) for text in self._sources()] + body

    def _say(self, key: str, **values: object) -> str:
        return WORDS[key][self.chinese].format(**values)

    def _list(self, names: list[str]) -> str:
        return clipped(("、" if self.chinese else ", ").join(names), 300)

    def _sources(self) -> Iterator[str]:
        uses_df = any(isinstance(node, ast.Name) and node.id == "df" for node in self.program.nodes)
        for place, table in enumerate(self.tables):
            in_sql = any(table.name in text for text in self.program.embedded)
            if (place == 0 and uses_df) or table.name in self.program.strings or in_sql:
                yield self._say("table", name=table.name, rows=table.rows)
        if self.program.columns:
            yield self._say("columns", names=self._list(self.program.columns))

    def _step(self, index: int, step: Step) -> MethodLine:
        body = parse(f"({step.expression})").body
        node = body[0].value if body and isinstance(body[0], ast.Expr) else ast.Constant(None)
        counts = {"into": step.rows_in, "out": step.rows_out, "lost": step.rows_lost}
        if step.kind == "filter":
            return MethodLine(
                text=self._say("filter", test=self._mask(self._mask_of(node)), **counts), step=index
            )
        keys = self._keys(node) if step.kind == "group" else []
        text = self._say(step.kind, names=self._list(keys or step.keys) or self._say("keys"), **counts)
        if step.kind == "group" and step.rows_out:
            text += self._say("groups", plural="s" * (step.rows_out > 1), **counts)
        if step.kind in ("group", "join") and step.rows_lost:
            text += self._say(f"{step.kind}_lost", **counts)
        return MethodLine(text=text, step=None if step.kind == "group" else index)

    def _keys(self, node: ast.expr) -> list[str]:
        if not isinstance(node, ast.Call) or not node.args or called(node) != "groupby":
            return []
        keys = []
        for key in node.args[0].elts if isinstance(node.args[0], ast.List) else node.args[:1]:
            use, name = self.program.column_of(key), self.program.literal(key)
            if isinstance(key, ast.Call) and called(key) == "Grouper":
                options = {keyword.arg: self.program.literal(keyword.value) for keyword in key.keywords}
                keys.append(
                    column_in_words(str(options.get("key")), period_of(options.get("freq")), self.chinese)
                )
            elif use or name:
                keys.append(column_in_words(use.name, use.part, self.chinese) if use else str(name))
            else:
                return []
        return keys

    def _mask_of(self, node: ast.expr) -> ast.expr:
        if isinstance(node, ast.Subscript):
            return node.slice.elts[0] if isinstance(node.slice, ast.Tuple) and node.slice.elts else node.slice
        return query_of(self.program, node) or node

    def _mask(self, node: ast.expr, nested: bool = False) -> str:
        node = self.program.resolve(node)
        if test := filter_of(self.program, node):
            is_date = self.program.known[test.condition.column].type in ("date", "datetime")
            return condition_in_words(test.condition, self.chinese, is_date)
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Invert | ast.Not):
            return self._say("not", test=self._mask(node.operand))
        if isinstance(node, ast.BinOp | ast.BoolOp) and not isinstance(node.op, tuple(_SIGNS)):
            both = isinstance(node.op, ast.BitAnd | ast.And)
            sides = node.values if isinstance(node, ast.BoolOp) else [node.left, node.right]
            joint = ((" or ", " 或 "), (" and ", " 且 "))[both][self.chinese]
            text = joint.join(self._mask(side, nested=both) for side in sides)
            return f"({text})" if nested and not both else text
        if isinstance(node, ast.Compare) and len(node.ops) == 1 and type(node.ops[0]) in _COMPARED:
            is_size = called(self.program.resolve(node.left)) == "size"
            subject = self._say("group_rows") if is_size else self._formula(node.left)
            if subject and (limit := self._formula(node.comparators[0])):
                return f"{subject} {_COMPARED[type(node.ops[0])]} {limit}"
        names = self.program.columns_in(node)
        return self._say("other_test", names=self._list(names)) if names else self._say("any_test")

    def _tests(self) -> Iterator[tuple[int, str]]:
        """Tests that are counted or averaged, and so leave no step behind."""
        for call in self.program.calls:
            base = receiver(call)
            while base and called(base) in ("mul", "groupby", "astype"):
                base = receiver(base)
            base = base.value if isinstance(base, ast.Subscript) and self._is_mask(base.value) else base
            if called(call) in ("sum", "mean", "any", "all") and base and self._is_mask(base):
                yield call.lineno, self._say("test", test=self._mask(base))
            if called(call) == "sql" and call.args:
                tests = sql_filters(self.program, str(self.program.literal(call.args[0])))
                words = "; ".join(condition_in_words(test.condition, self.chinese) for test in tests)
                yield call.lineno, self._say("sql") + (self._say("sql_tests", test=words) if words else "")

    def _is_mask(self, node: ast.expr) -> bool:
        node = self.program.resolve(node)
        combined = isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitAnd | ast.BitOr)
        return combined or filter_of(self.program, node) is not None

    def _calculations(self) -> Iterator[tuple[int, str]]:
        for call in self.program.calls:
            if text := self._calculation(call):
                yield call.end_lineno or call.lineno, text

    def _ratios(self) -> Iterator[tuple[int, str]]:
        for node in self.program.nodes:
            if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div):
                totals = [side for side in (node.left, node.right) if called(side) == "sum"]
                names = [self._formula(base) for base in map(receiver, totals) if base]
                if len(set(names) - {""}) == 2:
                    yield node.lineno, self._say("ratio", top=names[0], bottom=names[1])

    def _groups_beyond(self, test: ast.expr) -> str:
        """`totals > 5`, where `totals` has a figure for each group."""
        if not isinstance(test, ast.Compare) or type(test.ops[0]) not in _COMPARED:
            return ""
        chain = _chain(self.program.resolve(test.left))
        step = chain[chain.index("groupby") - 1] if "groupby" in chain[1:] else ""
        limit = self._formula(test.comparators[0])
        if not limit or step not in ("size", "sum", "mean", "median", "max", "min", "count", "nunique"):
            return ""
        return self._say("beyond", sign=_COMPARED[type(test.ops[0])], limit=limit)

    def _is_percentage_passing(self, call: ast.Call) -> bool:
        """`mask.mul(100).groupby(key).mean()`."""
        if _chain(call)[:3] != ["mean", "groupby", "mul"]:
            return False
        base: ast.expr | None = call
        for _ in range(3):
            base = base and receiver(base)
        return base is not None and self._is_mask(base)

    def _last_arithmetic(self) -> Iterator[tuple[int, str]]:
        """`result = 100 * (a - b) / b`, with each figure named after the lines that made it."""
        assigned = {
            node.targets[0].id: node
            for node in self.program.nodes
            if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name)
        }
        last = assigned.get("result")
        if last is None or not isinstance(last.value, ast.BinOp):
            return
        used = {node.id for node in ast.walk(last.value) if isinstance(node, ast.Name)}
        names = sorted(used & assigned.keys() - {"result"}, key=lambda name: assigned[name].lineno)
        figures = {name: self._say("figure", number=number) for number, name in enumerate(names, 1)}

        def in_figures(node: ast.expr) -> str:
            return figures.get(node.id, "") if isinstance(node, ast.Name) else _arithmetic(node, in_figures)

        if names and (formula := in_figures(last.value)):
            for number, name in enumerate(names, 1):
                yield assigned[name].end_lineno or 0, self._say("named", number=number)
            yield last.lineno, self._say("arithmetic", formula=formula[1:-1])

    def _calculation(self, call: ast.Call) -> str:
        name, base = called(call), receiver(call)
        if base is None:
            return self._say("len") if name == "len" else ""
        if getattr(base, "id", "") in ("np", "statistics") and call.args:
            base = call.args[0]
        subject = self._formula(base)
        if name in _PICKS:
            count = self.program.literal(call.args[0]) if call.args else 1 if name.startswith("idx") else 5
            by = subject or (self.program.literal(call.args[1]) if len(call.args) > 1 else "")
            names = self._say("by", names=by) if by else ""
            return (
                self._say(_PICKS[name], count=count, names=names).replace("the 1 ", "the ") if count else ""
            )
        if name == "sum" and (counted := self._groups_beyond(base)):
            return counted
        if self._is_percentage_passing(call):
            return self._say("passing")
        if name in STATISTICS and not self._is_mask(base):
            statistic = STATISTICS[name][self.chinese]
            if subject:
                return self._say("statistic", statistic=statistic, names=subject)
            return self._say("of_those", statistic=statistic) if called(base) in (*STATISTICS, "size") else ""
        if name == "corr" and subject and call.args:
            return self._say("corr", names=self._list([subject, self._formula(call.args[0])]))
        if name == "value_counts" and subject:
            return self._say(name, names=subject)
        return self._say("size") if name == "size" else ""

    def _formula(self, node: ast.expr) -> str:
        """A column, or arithmetic on columns; empty for anything else."""
        node = self.program.resolve(node)
        if use := self.program.column_of(node):
            return column_in_words(use.name, use.part, self.chinese)
        if isinstance(node, ast.Subscript) and self.program.literal(node.slice) in self.program.made:
            name = str(self.program.literal(node.slice))
            made = self.program.made[name]
            return (
                self._formula(made) if name not in map(self.program.literal, _slices(made)) else ""
            ) or name
        if called(node) == "groupby" and (grouped := receiver(node)):
            return self._formula(grouped)
        match node:
            case ast.Attribute(attr="days", value=ast.Attribute(attr="dt", value=span)):
                span = self.program.resolve(span)
                if isinstance(span, ast.BinOp) and isinstance(span.op, ast.Sub):
                    start, end = self._formula(span.right), self._formula(span.left)
                    return self._say("days", start=start, end=end) if start and end else ""
        return _arithmetic(node, self._formula)


def _arithmetic(node: ast.expr, operand: Callable[[ast.expr], str]) -> str:
    """A constant, or an operation whose two sides `operand` can tell; empty for anything else."""
    if isinstance(node, ast.BinOp) and type(node.op) in _SIGNS:
        left, right = operand(node.left), operand(node.right)
        return f"({left} {_SIGNS[type(node.op)]} {right})" if left and right else ""
    return str(node.value) if isinstance(node, ast.Constant) else ""


def _chain(node: ast.expr | None) -> list[str]:
    """The methods that are called one upon another, the last first."""
    while isinstance(node, ast.Subscript):
        node = node.value
    return [called(node), *_chain(receiver(node))] if isinstance(node, ast.Call) else []


def _slices(node: ast.expr) -> list[ast.expr]:
    return [part.slice for part in ast.walk(node) if isinstance(part, ast.Subscript)]
