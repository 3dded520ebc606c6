"""Whether a question builds on the one before, and what the two then ask for together."""

import re

from agent.tables.types import Dataset
from agent.workflow.meaning import Condition, Request
from agent.workflow.task import Turn
from agent.workflow.understanding.clause import Clause, key_of
from agent.workflow.understanding.reading import SHORT, Reading, read
from agent.workflow.understanding.sentence import EDGE

_REFERS_BACK = re.compile(
    r"^\W*(only|just|now|and|but|also|then|ok|okay|(what|how) about|without|exclud\w+|except|make|sort|add)\b"
    r"|\b(those|these|them|same|instead|again|previous (result|answer)|that one)\b"
    r"|\b(of|for|is|was|plot|chart|show|break|split) (that|it)\b"
    r"|^(只|那|再|现在|改|换|其中|去掉|排除)|这些|那些|它们|同样|刚才|上面|呢[？?]?$",
    re.IGNORECASE,
)


def builds_on_earlier(reading: Reading) -> bool:
    """A fragment such as "by region" fits a pattern too, but asks nothing by itself."""
    sentence, requests = reading.sentence, reading.requests
    asks = sentence.cues("what", "which", "who", "when", "count", "how_much", "correlation")
    has_subject = any(request.measure and (request.keys or not request.implied) for request in requests)
    stands_alone = has_subject or bool(asks and (requests or len(sentence.items) > 7))
    return not stands_alone or _REFERS_BACK.search(sentence.text) is not None


def continued(reading: Reading, history: list[Turn], dataset: Dataset, fiscal: int) -> list[Request]:
    """Empty unless the last turn was understood in full, and its code did just that."""
    turn = history[-1]
    if len(turn.question) > SHORT:
        return []
    before = read(turn.question, dataset, fiscal)
    is_chained = len(history) > 1 and builds_on_earlier(before)
    earlier = continued(before, history[:-1], dataset, fiscal) if is_chained else before.requests
    wanted = {name for request in earlier for name in request.columns}
    code = turn.code.text.replace('"', "'")
    used = {column.name for table in dataset.tables for column in table.columns if repr(column.name) in code}
    keys = {name for join in dataset.joins for name in (join.left_column, join.right_column)}
    is_done = used - keys == wanted - keys and all(
        name in code for each in earlier for name in each.statistics
    )
    is_in_reach = wanted <= {field.name for field in reading.sentence.fields}
    return _amended(earlier, reading) if is_done and is_in_reach else []


def _amended(earlier: list[Request], follow_up: Reading) -> list[Request]:
    """The earlier requests, changed as a fragment says: "only March", "by region", "the median instead"."""
    clause = Clause(follow_up.sentence, follow_up.sentence.items)
    conditions, groups = clause.take_conditions(), clause.take_groups()
    top = clause.take_count()
    statistics, measure = clause.take_statistics(), clause.take_measure()
    clause.use(*(item for item in clause.free("word") if item.text == "same"))
    is_top = clause.take("highest") is not EDGE
    is_change = conditions or groups or top or statistics or measure or follow_up.chart
    if not is_change or not clause.is_accounted_for() or clause.free("column") or (is_top and not top):
        return []
    is_about_the_result = any(item.is_word("those", "these", "them") for item in follow_up.sentence.items)
    if is_about_the_result and (statistics or measure) and any(request.keys for request in earlier):
        return []
    amended = [request.model_copy(deep=True) for request in earlier]
    for request in amended:
        kept = [old for old in request.conditions if not any(_replaces(new, old) for new in conditions)]
        request.conditions = kept + conditions
        if any(new.column == subset.column for new in conditions for subset in request.subsets):
            return []
        if (statistics or measure) and request.kind not in ("aggregate", "rank", "breakdown"):
            return []
        if (statistics or measure) and request.measure is None:
            return []
        request.statistics, request.measure = statistics or request.statistics, measure or request.measure
        if top and request.kind in ("rank", "top_rows") and request.highest:
            request.top = top
        elif top:
            return []
        if groups and request.kind in ("aggregate", "count", "breakdown"):
            request.kind, request.keys = "breakdown", [key_of(item) for item in groups]
        elif groups:
            return []
    return amended


def _replaces(new: Condition, old: Condition) -> bool:
    """ "Only March" narrows a year, but takes the place of another month."""
    is_within = new.part in ("month", "quarter") and isinstance(new.values[0], int) and old.part == "year"
    is_other_kind = "weekday" in (new.part, old.part) and new.part != old.part
    return new.column == old.column and not is_within and not is_other_kind and new.operator != "!="
