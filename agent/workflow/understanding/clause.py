"""One part of a question, with a tally of which of its items a reading has accounted for."""

from dataclasses import replace

from agent.workflow.meaning import Condition, Key, Measure
from agent.workflow.understanding.columns import PARTIAL
from agent.workflow.understanding.conditions import label_field, person_field
from agent.workflow.understanding.fields import Field
from agent.workflow.understanding.formulas import formula
from agent.workflow.understanding.leftovers import changes_the_calculation, is_dimension
from agent.workflow.understanding.lexicon import among, lexicon
from agent.workflow.understanding.sentence import EDGE, STATISTICS, Item, Sentence
from agent.workflow.understanding.words import singular

CHARTS = ("chart", "bar", "line", "pie", "histogram", "scatter")
SUPERLATIVES = ("highest", "most", "commonest", "lowest", "least", "rarest")
_OPTIONAL_CUES = ("what", "how_much", "among", "rate", *CHARTS)


class Clause:
    def __init__(self, sentence: Sentence, items: list[Item]) -> None:
        self.whole = sentence
        self.line = Sentence(sentence.text, list(items), sentence.fields)
        self.used: set[Item] = set()

    def use(self, *items: Item) -> None:
        self.used.update(items)

    def assume(self, english: str, chinese: str) -> None:
        self.line.assumptions.append((english, chinese))

    def free(self, kind: str) -> list[Item]:
        return [item for item in self.line.each(kind) if item not in self.used]

    def take(self, *cues: str) -> Item:
        """The first of these cues, or EDGE."""
        item = next((item for item in self.line.cues(*cues) if item not in self.used), EDGE)
        self.use(item)
        return item

    def precedes(self, first: Item, second: Item) -> bool:
        return self.line.items.index(first) < self.line.items.index(second)

    def take_conditions(self) -> list[Condition]:
        items = self.free("condition")
        self.use(*items)
        return [item.condition for item in items if item.condition]

    def take_statistics(self) -> list[str]:
        names = []
        for item in (item for item in self.line.cues(*STATISTICS) if item not in self.used):
            rank = self.line.beside(item, -1)
            if item.cue != "percentile":
                names.append(item.cue)
                self.use(item)
            elif rank.kind == "number" and 0 < rank.number < 100:
                names.append(f"p{rank.number:g}")
                self.use(item, rank)
        return list(dict.fromkeys(names))

    def measures(self) -> list[Item]:
        """A loose match counts only where there is no better one."""
        items = [item for item in self.free("column") if item.is_measure]
        verbs = [
            item
            for item in items
            if not self._is_noun(item)
            and (among(item.text, "dealings") or (item.text == "price" and item.quality < 0.8))
        ]
        if verbs and len(verbs) < len(items):  # "sold the most units" is about the units
            self.use(*verbs)
            items = [item for item in items if item not in verbs]
        firm = [item for item in items if item.quality > 0.8 or self._follows_cue(item)]
        leads = [self.line.beside(item, -1) for item in items if item not in firm]
        if firm and all(lead in firm or lead.kind == "condition" for lead in leads):
            self.use(*(item for item in items if item not in firm))
            return firm
        return items

    def _is_noun(self, item: Item) -> bool:
        before, after = self.line.beside(item, -1), self.line.beside(item, 1)
        is_operand = any(each.text in ("minus", "plus", "per", "divided") for each in (before, after))
        return item.implied or before.text in ("best", "top") or (is_operand and item.quality > 0.9)

    def _follows_cue(self, item: Item) -> bool:
        return self.line.near(item, -1).kind == "cue" or item.implied

    def take_measure(self) -> Measure | None:
        """One column, or "a per b", or "the gap between a and b"."""
        items = self.measures()
        if not items or not all(item.is_sure_column for item in items):
            return None
        first, last = items[0], items[-1]
        if all(item.field is first.field for item in items):
            self.use(*items)
            for item in items:
                if (before := self.line.near(item, -1)).is_cue("count"):  # "the number of visits"
                    self.use(before)
                elif (after := self.line.beside(item, 1)).is_cue("count") and after.text == "count":
                    self.use(after)
            return first.derived or Measure(column=first.field.name)
        joint = self.line.near(first, 1)
        if len(items) != 2 or self.line.near(last, -1) is not joint:
            return None
        if joint.is_word("and") and self.line.cues("between") and self.take("difference") is not EDGE:
            self.use(first, last, self.take("between"))
            return Measure(column=first.field.name, operator="-", second=last.field.name)
        if measure := formula(first, joint, last):
            self.use(first, joint, last)
            if (before := self.line.near(first, -1)).is_cue("count"):
                self.use(before)
        return measure

    def field(self, name: str) -> Field:
        return next(field for field in self.line.fields if field.name == name)

    def take_groups(self) -> list[Item]:
        """The columns after "by", "each" or "per", and "monthly" and its like."""
        groups: list[Item] = []
        for item in self.free("column"):
            before = self.line.near(item, -1)
            is_listed = before.is_word("and", ",") and self.line.near(before, -1) in groups
            is_listed &= not self.line.beside(item, -1).is_word("all")
            is_led = before.is_cue("by", "per") or (is_listed and not item.is_measure)
            has_levels = item.field.column.type == "integer" and item.field.column.distinct <= 31
            is_ranking = before.text == "by" and bool(self.line.cues(*SUPERLATIVES))
            if item.part and item.text.endswith(("ly", "annual")):
                groups.append(item)
            elif is_led and item.is_sure_column and (not item.is_measure or (has_levels and not is_ranking)):
                groups.append(item)
                self.use(before)
        self.use(*groups)
        return groups

    def take_subject(self, superlative: Item) -> Item:
        """The column whose value is the answer to "which ...", or EDGE."""
        for item in self.free("column"):
            before, just_before = self.line.near(item, -1), self.line.beside(item, -1)
            lead = self.line.near(before, -1) if before.kind == "number" else before
            is_direct = lead.is_cue("which") or (just_before.is_cue("what") and just_before.end < item.start)
            after = self.line.beside(item, 1)
            is_modifier = after.is_measure or (item.field.is_identifier and after.kind == "column")
            is_aside = just_before.is_filler and just_before.text != "s" and self.precedes(superlative, item)
            is_aside |= just_before.is_word("all") or item.is_dated_event
            is_counted = (
                before is superlative and superlative.text in ("most", "least", "fewest", "more", "fewer")
            ) and just_before is before
            is_common = superlative.cue in ("commonest", "rarest") and superlative in (
                before,
                self.line.near(before, -1),
            )
            if item.is_sure_column and (
                is_direct or is_common or not (item.is_measure or is_modifier or is_aside or is_counted)
            ):
                self.use(item, self.take("which", "who"), before if before.is_cue("count") else EDGE)
                return item
        return self._implied_subject()

    def _implied_subject(self) -> Item:
        """ "Who", "when", or "which" with a word for a row."""
        field = None
        asker = self.take("who", "when", "which", "where")
        choices = [i for i in self.free("condition") if i.condition and len(i.condition.values) > 1]
        if asker.is_cue("who", "which") and len(choices) == 1 and not choices[0].is_period:
            return replace(choices[0], kind="column", text=asker.text)  # "who earns more, men or women"
        noun = self.line.near(asker, 1)
        while noun.kind == "number" or (noun.kind == "condition" and asker.cue == "which"):
            noun = self.line.near(noun, 1)
        is_own = singular(noun.text) in self.line.fields[0].table.name.casefold()
        is_thing = (is_own or not is_dimension(noun)) and (noun.text,) not in lexicon().time
        if asker.cue == "when":
            field = next((field for field in self.line.fields if field.is_date), None)
        elif asker.cue == "who":
            field = person_field(self.line)
        elif asker.cue == "where" or (asker.cue == "which" and noun.kind == "word" and is_thing):
            field = label_field(self.line) if asker.cue == "which" or asker is self.line.items[0] else None
        elif asker is EDGE and (numbers := self.free("number")):
            noun = self.line.near(numbers[0], 1)
            field = label_field(self.line) if not is_dimension(noun) else None
        elif asker is EDGE and len(measures := self.measures()) == 1:
            noun = self.line.beside(measures[0], 1)  # "the best-selling game", "the oldest member"
            is_described = measures[0].implied or measures[0].text.split()[0].endswith(("ing", "ous", "ed"))
            is_noun = (
                noun.kind == "word" and noun.text.isalpha() and not noun.is_filler and not is_dimension(noun)
            )
            field = (
                label_field(self.line)
                if is_described and is_noun and noun.text not in ("price", "and")
                else None
            )
        if field is None:
            self.used.discard(asker)
            return EDGE
        if asker.cue != "when" and noun.kind == "word":
            self.use(noun)
        return Item(
            "column", asker.text, asker.start, asker.end, fields=[field], part="date" if field.is_date else ""
        )

    def take_count(self) -> int:
        """How many to show: the three of "top three"."""
        for item in self.free("number"):
            sides = (self.line.near(item, -1), self.line.near(item, 1))
            is_placed = (
                any(side.is_cue("which", *SUPERLATIVES) for side in sides) or sides[1].kind == "column"
            )
            if is_placed and not item.ordinal and item.number in range(1, 1001):
                self.use(item)
                return int(item.number)
        return 0

    def is_accounted_for(self) -> bool:
        return all(len(item.fields) == 1 for item in self.line.each("condition")) and all(
            item in self.used or self._is_harmless(item) for item in self.line.items
        )

    def _is_harmless(self, item: Item) -> bool:
        if item.kind == "word":
            return not changes_the_calculation(self.line, item)
        if item.kind == "cue":
            is_relative = (
                item.is_cue("which", "who", "where", "when") and self.line.near(item, 1).kind == "condition"
            )
            is_relative |= (
                item.text == "whose" and self.line.near(self.line.near(item, 1), 1).kind == "condition"
            )
            is_relative &= self.line.near(item, -1) is not EDGE
            is_agent = item.text == "by" and self.line.beside(item, -1).text.endswith(
                ("ed", "paid", "sold", "made")
            )
            after = self.line.near(item, 1)
            thing = self.line.beside(after, 1) if after.kind == "condition" else after  # "per online order"
            is_agent |= item.text == "by" and (
                after.is_measure
                or after.is_cue("how_much")
                or after.kind == "condition"
                or (after.is_row_word and self.line.beside(item, -1).is_word("held"))
                or (after.is_cue(*STATISTICS, "count") and after in self.used)
            )
            is_row = thing.kind == "word" and thing.text.isalpha() and not is_dimension(thing)
            is_row &= thing is after or thing.is_row_word or self.line.names_the_rows(thing)
            is_each = (
                item.cue == "per" and is_row and any(e in self.used for e in self.line.cues("mean", "median"))
            )
            counted = self.line.beside(item, -1)
            if item.cue == "rate" and counted.is_measure and counted.field.holds_counts:
                return counted.field.lies_within(0, 100)
            return item.cue in _OPTIONAL_CUES or is_each or is_relative or is_agent
        if item.kind == "column":  # what a row is, as in "the average rating of hotels"
            is_named_aside = not self.line.near(item, -1).is_cue("which", "by", "per", "distinct")
            is_echo = self.line.near(item, -1).fields == item.fields and self.line.near(item, -1).condition
            is_tested = any(each.fields == item.fields for each in self.line.each("condition"))
            is_trait = (
                1 < item.field.column.distinct <= 5 and item.text == singular(item.text) and not item.part
            )
            is_aside = not item.is_measure and (is_tested or not is_trait or item.is_thing_of_a_type)
            return is_named_aside and bool(is_aside or item.quality <= PARTIAL or is_echo)
        return False


def key_of(item: Item) -> Key:
    return Key(column=item.field.name, part=item.part or ("date" if item.field.is_date else ""))
