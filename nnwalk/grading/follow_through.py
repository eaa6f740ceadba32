"""The second reading of a sheet: each wrong answer, against the student's own earlier numbers."""

from __future__ import annotations

import numpy as np

from nnwalk.compute.graph import Step
from nnwalk.compute.numbers.intervals import Interval, objects
from nnwalk.compute.numbers.primitives import Values
from nnwalk.compute.numbers.rounding_habits import ENOUGH_FIGURES
from nnwalk.grading import roles, rounding
from nnwalk.grading.blank_errors import Tracer
from nnwalk.grading.credit import Credit, has_none_right
from nnwalk.grading.honest import Honest, reads_of
from nnwalk.grading.marks import ALL_ZEROS
from nnwalk.grading.mistakes.evidence import Target
from nnwalk.grading.mistakes.search import Finding, Search
from nnwalk.grading.own_network import OwnNetwork
from nnwalk.grading.own_working import OwnWorking
from nnwalk.grading.precision import FEWEST_DECIMALS
from nnwalk.grading.short_answers import ShortAnswers
from nnwalk.grading.verdicts import Judged, joined

OLD_VALUES = "These are the values from before the update. Work out the change, however small."
MIXED = "Part of this matches the true answer by luck. Your earlier numbers do not give it."


def _as_written(x: float | None, span: Interval) -> Interval:
    return span if x is None else Interval(x, x, span.scale)


class FollowThrough:
    def __init__(self, honest: Honest) -> None:
        self.honest, self.walk, self.scale = honest, honest.walk, honest.scale
        self.own = OwnWorking(honest)
        self.search, self.tracer = Search(self.own), Tracer(self.own)
        self.short = ShortAnswers(honest)
        self.network = OwnNetwork(self.own)
        # The earlier errors that reach each quantity.
        self.causes: dict[str, tuple[str, ...]] = {}
        # The answers that have paid for an error, each with its slip if one was found.
        self.charged: list[tuple[Step, Finding | None]] = []
        self.judged: dict[str, Judged] = {}
        with np.errstate(all="ignore"):
            self.credit = Credit(self.own)
            for step in honest.steps:
                self._take(step)

    def _take(self, step: Step) -> None:
        name = step.name
        judged = self.judged[name] = Judged(list(self.honest.verdicts[name]))
        if self.honest.is_right_in_full(name):
            self.own.values[name] = self.honest.values[name]
            return
        causes = self.causes[name] = joined(*(self.causes.get(n, ()) for n in reads_of(step)))
        routes = self._routes(step) if causes else [self.honest.spans[name]]
        spans = rounding.spanned(routes)
        self.credit.note_step(step, spans, causes)
        if name in self.honest.numbers:
            self._judge(step, judged, routes)
            has_error = "wrong" in judged.verdicts or "imprecise" in judged.verdicts
            self.causes[name] = joined(causes, judged.caused_by, [name] if has_error else [])
            carried = _as_written if step.quantity.is_whole else self._carried
            spans = list(map(carried, self.honest.numbers[name], spans))
        if self.causes[name]:
            self.own.values[name] = objects(spans, self.walk.values[name].shape)

    def _routes(self, step: Step) -> list[list[Interval]]:
        """The step from the student's own numbers, by each route."""
        if step.quantity.is_whole:
            return [rounding.exactly(step, self.own.values, self.scale)]
        routes = rounding.worked(step.by_hand, self.own.values, self.scale)
        if not all(x.is_bounded for route in routes for x in route):
            spans = rounding.spanned(routes)
            routes.append(rounding.bounded(step, spans, self.own.values, self.scale))
        return routes

    def _judge(self, step: Step, judged: Judged, routes: list[list[Interval]]) -> None:
        if judged.wrong and self.causes[step.name]:
            judged.give("follow_through", self._following(step, routes, judged.wrong))
        lucky = self._true_by_luck(step, judged, routes)
        if "follow_through" in judged.verdicts:
            judged.caused_by = self.causes[step.name]
        for place in lucky:
            judged.verdicts[place] = "wrong"
        if judged.caused_by or judged.wrong:
            self._follow_own_network(step, judged)
        if self.honest.is_transposed(step.name):
            self._charge_transpose(step, judged)
        elif judged.wrong and self.credit.is_idle(step):
            self._charge_idle(step, judged, routes)
        elif judged.wrong and lucky:
            judged.remark = MIXED
        elif judged.wrong:
            self._charge_error(step, judged, routes)
        if judged.wrong:
            self.charged.append((step, judged.finding))
        elif "follow_through" in judged.verdicts and "imprecise" not in judged.verdicts:
            self.own.witnesses.append(step)

    def _following(self, step: Step, routes: list[list[Interval]], places: list[int]) -> list[int]:
        """Those of these entries that follow from the student's own numbers."""
        fitting = self.honest.fitting(step, routes, places)
        if (rest := [x for x in places if x not in fitting]) and not step.quantity.is_whole:
            right = step.by_hand[0](self.own.points())
            fitting += self.honest.by_other_habits(step, self.own.values, right, rest)
            fitting += self.honest.fitting(step, self.own.without_guesses(step), rest)
        return fitting

    def _true_by_luck(self, step: Step, judged: Judged, routes: list[list[Interval]]) -> list[int]:
        """In an answer that otherwise follows through, the true entries that do not.

        Such an entry is fair if it shows that the true numbers were carried on. One that would
        be the same for any numbers near those, such as a sleeping neuron's 0, shows no such thing.
        """
        if judged.wrong or "follow_through" not in judged.verdicts or step.quantity.is_whole:
            return []
        true = [place for place, verdict in enumerate(judged.verdicts) if verdict == "correct"]
        if not (strays := set(true).difference(self._following(step, routes, true))):
            return []
        answers = (name for name in self.honest.numbers if name != step.name)
        astray = (name for name in answers if self.causes.get(name))
        is_unmoved = self.own.is_unmoved_by(step, astray)
        return [place for place in strays if is_unmoved[place]]

    def _follow_own_network(self, step: Step, judged: Judged) -> None:
        if step.quantity.is_whole or not (payers := self.network.payers(step)):
            return
        numbers = self.honest.numbers[step.name]
        if judged.wrong and rounding.all_fit(numbers, self.network.reworked(step)):
            for payer in payers:
                judged.put_down_to(payer)
            self._adopt(self.network.blank_values(step), payers[-1])
        if not judged.wrong and self.credit.is_idle(step) and self.network.is_cut_off(step):
            self.credit.note_cut_off(step, payers)

    def _charge_transpose(self, step: Step, judged: Judged) -> None:
        if judged.wrong:
            self.credit.note_unexplained(step, judged.verdicts)
        else:
            forward = "wrong_axis" if self.walk.spec.equations else "transposed_weights"
            slip = "transposed_gradient" if roles.is_gradient(step) else forward
            judged.slips, judged.finding = [slip], Finding([slip])
        rows, columns = self.honest.written[step.name].numbers.shape
        mend = "" if rows == columns else f"; it should be {rows}×{columns}"
        judged.remark = f"Its rows and columns are swapped{mend}."
        judged.verdicts = ["missing" if v == "missing" else "wrong" for v in judged.verdicts]
        judged.caused_by, judged.earns_nothing = (), True

    def _charge_idle(self, step: Step, judged: Judged, routes: list[list[Interval]]) -> None:
        if self._may_be_a_slip(step) and (finding := self._slip(step, judged, routes)):
            self._charge_slip(step, judged, finding)
            return
        judged.remark, judged.earns_nothing = self._idle_remark(step), True
        places = max(self.short.places(step), FEWEST_DECIMALS)
        judged.lacks_places = self.short.is_right_at(step, places)
        self.credit.note_unexplained(step, judged.verdicts)

    def _may_be_a_slip(self, idle: Step) -> bool:
        """Any slip in a small update rounds to the old values, and many slips give zeros."""
        answers = (step for step in self.honest.steps if step.name in self.honest.numbers)
        return not roles.is_update(idle) and not all(map(self.credit.is_idle, answers))

    def _idle_remark(self, step: Step) -> str:
        numbers = self.honest.numbers[step.name]
        if not any(numbers):
            return ALL_ZEROS
        pairs = zip(numbers, roles.baseline(step, self.walk).flat, strict=True)
        return OLD_VALUES if all(x is None or x == old for x, old in pairs) else ""

    def _charge_error(self, step: Step, judged: Judged, routes: list[list[Interval]]) -> None:
        finding = self._slip(step, judged, routes) or self._exact_edit(step, judged, routes)
        if not (finding or step.quantity.is_whole):
            self.short.allow_for(step, judged, routes)
            if not judged.wrong:
                return
        if not (finding and self._payer(finding)) and self._shares_an_error(step, judged):
            return
        is_open = finding is None or finding.is_only_a_shift
        if is_open and not (judged.lacks_places or self.credit.is_only_copied(step)):
            edit = self.search.among_all_edits(step, self._target(step, judged, routes))
            if edit and not self.causes[step.name] and self.search.is_sound(step, edit):
                judged.lacks_places, edit = True, None
            finding = finding.beside(edit) if finding else edit
        if finding:
            self._charge_slip(step, judged, finding)
        elif not judged.lacks_places:
            self._charge_unexplained(step, judged)

    def _charge_unexplained(self, step: Step, judged: Judged) -> None:
        self.credit.note_unexplained(step, judged.verdicts)
        if has_none_right(judged.verdicts) and (error := self.tracer.trace([step])):
            self.credit.note_one_entry(step.name)
            self._adopt(error.blank_values, step.name)

    def _target(self, step: Step, judged: Judged, routes: list[list[Interval]]) -> Target:
        spans = rounding.spanned(routes)
        expected = {place: spans[place] for place in judged.wrong}
        return Target(self.honest.numbers[step.name], expected)

    def _slip(self, step: Step, judged: Judged, routes: list[list[Interval]]) -> Finding | None:
        if step.name in self.credit.fillers or self.short.is_the_truth(step, judged):
            return None
        finding = self.search.among_common_slips(step, self._target(step, judged, routes))
        # A slipped point can push almost anything to 0 or 1, so it excuses no lack of working.
        is_shift = finding is not None and finding.is_only_a_shift
        if is_shift and (self.credit.is_idle(step) or self.credit.is_only_copied(step)):
            return None
        return finding

    def _exact_edit(
        self, step: Step, judged: Judged, routes: list[list[Interval]]
    ) -> Finding | None:
        """An answer such as 2.8000 has been cut short, unless some mistake gives just that."""
        if not self.short.is_padded(step) or self.credit.is_only_copied(step):
            return None
        edit = self.search.among_all_edits(step, self._target(step, judged, routes))
        return edit if edit and self.search.gives_exactly(step, edit) else None

    def _payer(self, finding: Finding) -> str | None:
        """The answer that has paid for this slip already."""
        for step, earlier in self.charged:
            if earlier and (finding.identities & earlier.identities or finding.completes(earlier)):
                return step.name
        return None

    def _charge_slip(self, step: Step, judged: Judged, finding: Finding) -> None:
        if payer := self._payer(finding):
            judged.put_down_to(payer)
            if (earlier := self.judged[payer].finding) and finding.completes(earlier):
                self.judged[payer].remark = "You brought it in a line too late."
        else:
            judged.slips, judged.finding = finding.slips, finding
            for place in self.search.entries_given(step, finding):
                judged.verdicts[place] = "wrong"
        self._adopt(dict(finding.blank_values), payer or step.name)
        if finding.trials:
            self.network.note(finding.trials[0], payer or step.name)

    def _shares_an_error(self, step: Step, judged: Judged) -> bool:
        """Whether one error in a blank step gives this answer and an earlier wrong one."""
        for earlier, _ in self.charged:
            if error := self.tracer.trace([earlier, step]):
                judged.put_down_to(earlier.name)
                self._adopt(error.blank_values, earlier.name)
                if error.is_one_entry:
                    self.credit.note_one_entry(earlier.name)
                return True
        return False

    def _adopt(self, blank_values: Values, cause: str) -> None:
        """The blank steps that are still to come will follow from these by themselves."""
        passed = {name: value for name, value in blank_values.items() if name in self.judged}
        if passed:
            self.own.adopt(passed)
        for name in passed:
            self.causes[name] = joined(self.causes.get(name, ()), [cause])

    def _carried(self, x: float | None, span: Interval) -> Interval:
        """What someone who wrote `x`, rightly or not, may go on working with."""
        if x is None:
            return span
        if rounding.lies_in(x, span):
            return rounding.narrowed(span, x, 1 / self.scale)
        # A written 0 is a sleeping neuron, which a little slack would wake.
        reach = 1 / self.scale if x else 0
        if rounding.fits(x, span):
            reach = max(reach, rounding.last_place(x, ENOUGH_FIGURES) / 2)
        return Interval(x - reach, x + reach, self.scale)
