"""Writes the lines of "How it was computed" for a SQL query."""

from collections.abc import Iterator
from dataclasses import replace

from sqlglot import exp

from agent.workflow.explain.phrasing import SIGNS, STATISTICS, Line, Phrases
from agent.workflow.explain.sql import COMPARISONS, Node, Sql, function_name, literal
from sandbox.contract import Step

_ARITHMETIC: dict[type, str] = {exp.Add: "+", exp.Sub: "−", exp.Mul: "×", exp.Div: "÷"}
_STATISTICS = {
    **{name: name for name in STATISTICS},
    **{"avg": "mean", "stddev": "std", "stddev_samp": "std", "variance": "var", "skewness": "skew"},
    **{"kurtosis": "kurt"},
}


class SqlMethod:
    def __init__(self, query: Sql, steps: dict[int, Step], phrases: Phrases) -> None:
        """`steps` are this query's, by their place in the run."""
        self._query, self._steps, self._phrases = query, dict(steps), phrases
        self._say = phrases.say

    def lines(self) -> list[Line]:
        lines = [
            replace(line, brief="") if _is_one_value(select) else line  # it is told where it is used
            for select in self._query.selects
            for line in self._select(select)
        ]
        return lines or [Line(self._say("method.sql"), brief="")]

    def _select(self, select: exp.Select) -> Iterator[Line]:
        for join in select.args.get("joins") or []:
            on = join.args.get("on")
            if measured := self._take_step("join", join.this):
                yield self._phrases.step(*measured)
            elif keys := join.args.get("using") or (on and list(on.find_all(exp.Column))[:1]):
                yield Line(
                    self._say("method.join_brief", names=self._phrases.listed([key.name for key in keys]))
                )
        if where := select.args.get("where"):
            test, measured = self._test(where.this), self._take_step("filter", where)
            yield (
                self._phrases.step(*measured, test)
                if measured
                else Line(self._say("method.filter_brief", test=test))
            )
        if keys := self._query.keys(select):
            yield Line(self._say("method.group_brief", names=self._names(keys)))
        yield from map(Line, filter(None, map(self._calculation, select.expressions)))
        if select.args.get("distinct"):
            yield Line(self._say("method.distinct", names=self._names(select.expressions)))
        for clause, key in (("having", "method.having"), ("qualify", "method.filter_brief")):
            if kept := select.args.get(clause):
                yield Line(self._say(key, test=self._test(kept.this)))
        if ranking := self._ranking(select):
            yield Line(ranking)

    def _take_step(self, kind: str, node: Node) -> tuple[int, Step] | None:
        starts = {name.meta.get("start") for name in node.find_all(exp.Identifier)} or {None}
        index = next(
            (n for n, step in self._steps.items() if step.kind == kind and step.offset in starts), None
        )
        return None if index is None else (index, self._steps.pop(index))

    def _calculation(self, item: Node) -> str:
        node = _unwrapped(item)
        if isinstance(node, exp.Case) and len(node.args["ifs"]) == 1:
            node = node.args["ifs"][0].this
        if isinstance(node, exp.Column | exp.Star | exp.Subquery) or literal(node) is not None:
            return ""
        if isinstance(node, exp.Predicate | exp.Connector | exp.Not):
            return self._say("method.test", test=self._test(node))
        if isinstance(node, exp.Count) and isinstance(node.this, exp.Star):
            return self._say("method.len")
        if self._query.column_of(node):
            return ""
        return self._say(
            "method.arithmetic" if type(node) in _ARITHMETIC else "method.took", formula=self._value(node)
        )

    def _ranking(self, select: exp.Select) -> str:
        order, limit, offset = (select.args.get(clause) for clause in ("order", "limit", "offset"))
        count = literal(limit.expression) if limit and limit.expression else None
        if not (limit and count) or limit.args.get("limit_options"):  # such as a percentage
            return ""
        text = self._say("method.first", count=count)
        if order:
            first = order.expressions[0]
            by = self._value(self._query.item(select, first))
            text = self._phrases.ordered(
                "method.highest" if first.args.get("desc") else "method.lowest", by, count=count
            )
        return text + (self._say("method.skipped", count=self._value(offset.expression)) if offset else "")

    def _names(self, nodes: list[Node]) -> str:
        return self._phrases.listed([self._value(node) for node in nodes])

    def _test(self, node: Node, nested: bool = False) -> str:
        node = node.unnest() if isinstance(node, exp.Paren) else node
        if isinstance(node, exp.And | exp.Or):
            both = isinstance(node, exp.And)
            return self._phrases.joined([self._test(side, both) for side in node.flatten()], both, nested)
        negated = isinstance(node, exp.Not)
        inner = node.this.unnest() if negated else node
        condition = self._query.condition_of(inner)
        if condition and (condition.values or type(inner) not in COMPARISONS):
            is_not_like = isinstance(inner, exp.Like | exp.ILike) and bool(inner.args.get("negate"))
            return self._phrases.condition(condition, negated != is_not_like)
        if negated:
            return self._say("method.not", test=self._test(inner))
        if type(node) in COMPARISONS:
            sign = SIGNS[COMPARISONS[type(node)]]
            return f"{self._value(node.this)} {sign} {self._value(node.expression)}"
        if isinstance(node, exp.Exists):
            return self._say("method.exists")
        return self._phrases.other_test(self._columns(node))

    def _value(self, node: Node, nested: bool = False) -> str:
        own_name = node.name if isinstance(node, exp.Column) else ""
        node = _unwrapped(self._query.resolve(node))
        if use := self._query.column_of(node):
            return self._phrases.column(use)
        if (value := literal(node)) is not None:
            return self._phrases.value(value)
        if type(node) in _ARITHMETIC:
            sides = [self._value(side, nested=True) for side in (node.this, node.expression)]
            text = f" {_ARITHMETIC[type(node)]} ".join(sides)
            return f"({text})" if nested else text
        if isinstance(node, exp.Subquery) and isinstance(node.this, exp.Select) and node.this.expressions:
            text, where = self._value(node.this.expressions[0], nested), node.this.args.get("where")
            return self._say("method.where", names=text, test=self._test(where.this)) if where else text
        if isinstance(node, exp.Abs):
            return f"|{self._value(node.this)}|"
        if isinstance(node, exp.Filter):
            return self._say(
                "method.where", names=self._value(node.this), test=self._test(node.expression.this)
            )
        if isinstance(node, exp.Case) and len(node.args["ifs"]) == 1 and not node.this:
            [branch] = node.args["ifs"]
            return self._say(
                "method.where", names=self._value(branch.args["true"]), test=self._test(branch.this)
            )
        if isinstance(node, exp.Predicate | exp.Connector):
            return f"({self._test(node)})"
        if isinstance(node, exp.Column):
            return node.name
        names = self._columns(node)
        other = (
            self._say("method.from", names=self._phrases.listed(names))
            if names
            else self._say("method.computed")
        )
        return self._aggregate(node.this if isinstance(node, exp.Window) else node) or own_name or other

    def _aggregate(self, node: Node) -> str:
        name = function_name(node)
        argument = next(iter(node.expressions), None) if isinstance(node, exp.Anonymous) else node.this
        if name == "count" and (argument is None or isinstance(argument, exp.Star)):
            return self._say("method.rows")
        if name == "count_if":
            return self._say("method.where", names=self._say("method.rows"), test=self._test(node.this))
        if name == "sum" and isinstance(argument, exp.Case) and (test := _counted(argument)):
            return self._say("method.where", names=self._say("method.rows"), test=self._test(test))
        if isinstance(node, exp.PercentileCont | exp.PercentileDisc) and node.expression:
            return self._say(
                "method.quantile", names=self._value(node.this), fraction=self._value(node.expression)
            )
        if name == "corr":
            return self._say("method.correlation", names=self._names([node.this, node.expression]))
        if name in ("arg_max", "arg_min"):
            key = "method.arg_max" if name == "arg_max" else "method.arg_min"
            return self._say(key, names=self._value(node.this), by=self._value(node.expression))
        if name not in _STATISTICS or not isinstance(argument, exp.Expr):
            return ""
        if isinstance(argument, exp.Distinct):
            statistic = "nunique" if name == "count" else _STATISTICS[name]
            return self._phrases.statistic(statistic, self._names(argument.expressions))
        return self._phrases.statistic(_STATISTICS[name], self._value(argument, nested=True))

    def _columns(self, node: Node) -> list[str]:
        return list(dict.fromkeys(column.name for column in node.find_all(exp.Column)))


def _is_one_value(select: exp.Select) -> bool:
    """A plain subquery that stands for a figure, as in `x > (SELECT avg(x) FROM df)`."""
    is_operand = isinstance(select.parent, exp.Subquery) and isinstance(select.parent.parent, exp.Binary)
    return is_operand and not any(select.args.get(clause) for clause in ("group", "limit", "joins"))


def _counted(case: exp.Case) -> Node | None:
    """The test of `CASE WHEN test THEN 1 ELSE 0 END`."""
    first, *others = case.args["ifs"]
    rest = literal(case.args["default"]) if case.args.get("default") else None
    return None if others or case.this or rest or literal(first.args["true"]) != 1 else first.this


def _unwrapped(node: Node) -> Node:
    """Without what only changes how a figure is shown."""
    while isinstance(node, exp.Alias | exp.Paren | exp.Round | exp.Cast | exp.Nullif):
        node = node.this
    return node
