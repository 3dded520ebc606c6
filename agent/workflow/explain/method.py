"""Writes "How it was computed" from the code and its run, for a reader who knows no Python."""

import ast
from collections.abc import Callable, Iterator

from agent.messages import Language, clipped
from agent.types import MethodLine
from agent.workflow.explain.phrasing import STATISTICS, Line, Phrases
from agent.workflow.explain.sql_method import SqlMethod
from agent.workflow.explain.syntax import Program, called, condition_of, parse, period_of, query_of, receiver
from agent.workflow.explain.terms import ColumnUse
from agent.workflow.task import Attempt, Task
from sandbox.contract import Execution, Step

_MOST_LINES = 12
_MOST_READING_CHARS = 280
_PICKS = {
    "idxmax": "method.highest",
    "idxmin": "method.lowest",
    "nlargest": "method.highest",
    "nsmallest": "method.lowest",
}
_SIGNS: dict[type, str] = {ast.Add: "+", ast.Sub: "−", ast.Mult: "×", ast.Div: "÷"}
_COMPARED: dict[type, str] = {
    ast.Gt: ">",
    ast.GtE: "≥",
    ast.Lt: "<",
    ast.LtE: "≤",
    ast.Eq: "=",
    ast.NotEq: "≠",
}


def describe(task: Task, attempt: Attempt) -> list[MethodLine]:
    if attempt.execution is None:
        return []
    try:
        return _Method(task, attempt.code, attempt.execution, task.language).in_full()
    except RecursionError:  # an expression too deeply nested to put in words
        return []


def describe_briefly(task: Task, attempt: Attempt, language: Language) -> str:
    """One line without counts, by which two calculations can be told apart. Empty if nothing can be told."""
    try:
        return _Method(task, attempt.code, attempt.execution or Execution(outcome="ok"), language).in_brief()
    except RecursionError:
        return ""


class _Method:
    def __init__(self, task: Task, code: str, execution: Execution, language: Language) -> None:
        self.program = Program(code, task.dataset, execution.queries)
        self.execution, self._renamed = execution, task.stand_ins
        self.first_table = next(iter(task.dataset.tables), None)
        self.phrases = Phrases(language, self.program.known)
        self._say, self._list = self.phrases.say, self.phrases.listed

    def in_full(self) -> list[MethodLine]:
        sources = [
            self._say("method.table", name=self._renamed.get(table.name, table.name), count=table.rows)
            for table in self.program.tables
        ]
        if self.program.columns:
            sources.append(self._say("method.columns", names=self._list(self.program.columns)))
        body = [MethodLine(text=line.text, step=line.step) for line in self._lines()]
        if len(body) > _MOST_LINES:
            body[_MOST_LINES:] = [MethodLine(text=self._say("method.more", count=len(body) - _MOST_LINES))]
        return [
            *(MethodLine(text=text) for text in sources),
            *body,
            *(MethodLine(text=text) for text in self._statistics()),
        ]

    def _statistics(self) -> Iterator[str]:
        """Never cut short, as the steps may be."""
        for each in self.execution.statistics:
            sizes = [self.phrases.language.number(f"{count:,}") for count in each.rows]
            told = self._say("method.statistics", name=each.method)
            told += self._say("method.rows_used", rows=" / ".join(sizes)) if sizes else ""
            yield told + (self._say("method.rows_dropped", count=each.dropped) if each.dropped else "")
        for warning in self.execution.warnings if self.execution.statistics else []:
            if not warning.type.startswith(("Deprecation", "Future", "Pandas")):
                yield self._say("method.warned", text=clipped(" ".join(warning.message.split()), 300))

    def in_brief(self) -> str:
        briefs = (line.text if line.brief is None else line.brief for line in self._lines())
        told = list(dict.fromkeys(filter(None, briefs)))
        # "Took the total of x" adds nothing to "Tested whether the total of x > 5".
        took = self._say("method.took", formula="")
        parts = [
            p for p in told if not (p.startswith(took) and "".join(told).count(p.removeprefix(took)) > 1)
        ]
        untold = [name for name in self.program.columns if not any(name in part for part in parts)]
        untold += [table.name for table in self.program.tables if table is not self.first_table]
        if untold:
            parts.append(self._say("method.using", names=self._list(untold)))
        if self.phrases.language not in (Language.ZH, Language.JA):  # their lines can begin with a name
            parts[1:] = [part[0].lower() + part[1:] for part in parts[1:]]
        return clipped(self._say("list.clauses", items=parts), _MOST_READING_CHARS)

    def _lines(self) -> list[Line]:
        steps = dict(enumerate(self.execution.steps))
        placed = [
            (each.line, Line(self._say("method.unread", count=each.count, names=each.name)))
            for each in self.execution.anomalies
            if each.kind == "conversion" and each.name in self.program.columns
        ]
        placed += [(step.line, self._step(n, step)) for n, step in steps.items() if step.query is None]
        for number, query in enumerate(self.program.queries):
            own = {n: step for n, step in steps.items() if step.query == number}
            placed += [(query.line, line) for line in SqlMethod(query, own, self.phrases).lines()]
        told = [*self._tests(), *self._calculations(), *self._ratios(), *self._last_arithmetic()]
        placed += [(number, Line(text)) for number, text in told]
        unique: dict[tuple[int, str], Line] = {}
        for number, line in sorted(placed, key=lambda each: each[0]):
            unique.setdefault((number, line.text), line)
        return list(unique.values())

    def _step(self, index: int, step: Step) -> Line:
        body = parse(f"({step.expression})").body
        node = body[0].value if body and isinstance(body[0], ast.Expr) else ast.Constant(None)
        if step.kind == "filter":
            return self.phrases.step(index, step, self._mask(self._mask_of(node)))
        return self.phrases.step(index, step, self._list(self._keys(node)) if step.kind == "group" else "")

    def _keys(self, node: ast.expr) -> list[str]:
        if not isinstance(node, ast.Call) or not node.args or called(node) != "groupby":
            return []
        keys = []
        for key in node.args[0].elts if isinstance(node.args[0], ast.List) else node.args[:1]:
            use, name = self.program.column_of(key), self.program.literal(key)
            if isinstance(key, ast.Call) and called(key) == "Grouper":
                options = {keyword.arg: self.program.literal(keyword.value) for keyword in key.keywords}
                use = ColumnUse(str(options.get("key")), period_of(options.get("freq")))
            if use or name:
                keys.append(self.phrases.column(use) if use else str(name))
            else:
                return []
        return keys

    def _mask_of(self, node: ast.expr) -> ast.expr:
        if isinstance(node, ast.Subscript):
            return node.slice.elts[0] if isinstance(node.slice, ast.Tuple) and node.slice.elts else node.slice
        return query_of(self.program, node) or node

    def _mask(self, node: ast.expr, nested: bool = False) -> str:
        node = self.program.resolve(node)
        if condition := condition_of(self.program, node):
            return self.phrases.condition(condition)
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Invert | ast.Not):
            return self._say("method.not", test=self._mask(node.operand))
        if isinstance(node, ast.BinOp | ast.BoolOp) and not isinstance(node.op, tuple(_SIGNS)):
            both = isinstance(node.op, ast.BitAnd | ast.And)
            sides = node.values if isinstance(node, ast.BoolOp) else [node.left, node.right]
            return self.phrases.joined([self._mask(side, nested=both) for side in sides], both, nested)
        if isinstance(node, ast.Compare) and len(node.ops) == 1 and type(node.ops[0]) in _COMPARED:
            is_size = called(self.program.resolve(node.left)) == "size"
            subject = self._say("method.group_rows") if is_size else self._figure(node.left)
            if subject and (limit := self._figure(node.comparators[0])):
                return f"{subject} {_COMPARED[type(node.ops[0])]} {limit}"
        return self.phrases.other_test(self.program.columns_in(node))

    def _figure(self, node: ast.expr) -> str:
        """A formula, or a statistic of one."""
        node = self.program.resolve(node)
        if isinstance(node, ast.Call) and called(node) == "len" and node.args:
            rows = self.program.resolve(node.args[0])
            if isinstance(rows, ast.Subscript) and self._is_mask(mask := self._mask_of(rows)):
                return self._say("method.where", names=self._say("method.rows"), test=self._mask(mask))
        base = receiver(node) if called(node) in STATISTICS else None
        subject = self._formula(base) if base else ""
        return self.phrases.statistic(called(node), subject) if subject else self._formula(node)

    def _tests(self) -> Iterator[tuple[int, str]]:
        """Tests that are counted or averaged, and so leave no step behind."""
        for call in self.program.calls:
            base = receiver(call)
            while base and called(base) in ("mul", "groupby", "astype"):
                base = receiver(base)
            base = base.value if isinstance(base, ast.Subscript) and self._is_mask(base.value) else base
            if called(call) in ("sum", "mean", "any", "all") and base and self._is_mask(base):
                yield call.lineno, self._say("method.test", test=self._mask(base))

    def _is_mask(self, node: ast.expr) -> bool:
        node = self.program.resolve(node)
        combined = isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitAnd | ast.BitOr)
        return combined or condition_of(self.program, node) is not None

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
                    yield node.lineno, self._say("method.ratio", top=names[0], bottom=names[1])

    def _groups_beyond(self, test: ast.expr) -> str:
        """`totals > 5`, where `totals` has a figure for each group."""
        if not isinstance(test, ast.Compare) or type(test.ops[0]) not in _COMPARED:
            return ""
        chain = _chain(self.program.resolve(test.left))
        step = chain[chain.index("groupby") - 1] if "groupby" in chain[1:] else ""
        limit = self._formula(test.comparators[0])
        if not limit or step not in ("size", "sum", "mean", "median", "max", "min", "count", "nunique"):
            return ""
        return self._say("method.beyond", sign=_COMPARED[type(test.ops[0])], limit=limit)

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
        if last is None:
            return
        value = last.value
        while (
            isinstance(value, ast.Call) and called(value) in ("bool", "float", "int", "round") and value.args
        ):
            value = value.args[0] if isinstance(value.func, ast.Name) else value.func
        if isinstance(value, ast.Compare):
            sides = [value.left, *value.comparators]
            is_told = all(map(self._figure, sides)) or len(sides) > 2 or type(value.ops[0]) not in _COMPARED
            left, right = (self._figure(side) or self._say("method.computed") for side in sides[:2])
            test = self._mask(value) if is_told else f"{left} {_COMPARED[type(value.ops[0])]} {right}"
            yield last.end_lineno or 0, self._say("method.test", test=test)
        if not isinstance(value, ast.BinOp):
            return
        used = {node.id for node in ast.walk(value) if isinstance(node, ast.Name)}
        names = sorted(used & assigned.keys() - {"result"}, key=lambda name: assigned[name].lineno)
        figures = {name: self._say("method.figure", number=number) for number, name in enumerate(names, 1)}

        def in_figures(node: ast.expr) -> str:
            if isinstance(node, ast.Name):
                return figures.get(node.id, "")
            return _arithmetic(node, in_figures) or self._figure(node)

        if formula := in_figures(value):
            for number, name in enumerate(names, 1):
                yield assigned[name].end_lineno or 0, self._say("method.named", number=number)
            yield last.lineno, self._say("method.arithmetic", formula=formula[1:-1])

    def _calculation(self, call: ast.Call) -> str:
        name, base = called(call), receiver(call)
        if base is None:
            return self._say("method.len") if name == "len" else ""
        if getattr(base, "id", "") in ("np", "statistics") and call.args:
            base = call.args[0]
        subject = self._formula(base)
        if name in _PICKS:
            count = self.program.literal(call.args[0]) if call.args else 1 if name.startswith("idx") else 5
            by = subject or (self.program.literal(call.args[1]) if len(call.args) > 1 else "")
            return self.phrases.ordered(_PICKS[name], by, count=count) if count else ""
        if name == "sort_values":
            options = dict(zip(("by",), call.args, strict=False)) | {
                k.arg or "": k.value for k in call.keywords
            }
            keys = self.program.literals(options["by"]) if "by" in options else None
            by, rising = keys[0] if keys else subject, options.get("ascending", ast.Constant(True))
            is_rising = (self.program.literals(rising) or [True])[0]
            return self.phrases.ordered("method.ascending" if is_rising else "method.descending", by)
        if name == "head":
            count = self.program.literal(call.args[0]) if call.args else 5
            return self._say("method.first", count=count) if count else ""
        if name == "unique" and subject:
            return self._say("method.distinct", names=subject)
        if name == "sum" and (counted := self._groups_beyond(base)):
            return counted
        if self._is_percentage_passing(call):
            return self._say("method.passing")
        if name in STATISTICS and not self._is_mask(base):
            if subject:
                return self._say("method.took", formula=self.phrases.statistic(name, subject))
            statistic = self._say(f"statistic.{name}")
            return (
                self._say("method.of_those", statistic=statistic)
                if called(base) in (*STATISTICS, "size")
                else ""
            )
        if name == "corr" and subject and call.args:
            names = self._list([subject, self._formula(call.args[0])])
            return self._say("method.took", formula=self._say("method.correlation", names=names))
        if name == "value_counts" and subject:
            return self._say("method.value_counts", names=subject)
        return self._say("method.size") if name == "size" else ""

    def _formula(self, node: ast.expr) -> str:
        """A column, or arithmetic on columns; empty for anything else."""
        node = self.program.resolve(node)
        if use := self.program.column_of(node):
            return self.phrases.column(use)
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
                    return self._say("method.days", start=start, end=end) if start and end else ""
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
