"""`calibrate`: running a cohort's evaluator on its examples, and recording the scores."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from idkmesh_ledger.core.claims.calibration import examples_of
from idkmesh_ledger.core.evaluators import undecidable
from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.history.examples import (
    can_be_calibrated,
    live_examples,
)
from idkmesh_ledger.core.model.bodies import CalibrationBody, Retraction
from idkmesh_ledger.core.model.cohort import Cohort, get_cohort
from idkmesh_ledger.core.model.examples import is_right
from idkmesh_ledger.core.model.manifests import Example
from idkmesh_ledger.ledger.format.entry import Entry
from idkmesh_ledger.ledger.write.batch import Batch
from idkmesh_ledger.readers.content import Content
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.user.places import StrPath
from idkmesh_ledger.write.define.examples import ChosenExample, Selection, examples_in_tables
from idkmesh_ledger.write.receipts import CalibrationReceipt
from idkmesh_ledger.write.secrets import Secret, secret_for
from idkmesh_ledger.write.session import Session, naming

if TYPE_CHECKING:
    from idkmesh_ledger.write.scorer import Scorer


class Calibrator:
    """One calibration. Scores are kept, so that a retried commit does not run a script again."""

    def __init__(
        self,
        session: Session,
        cohort_id: str,
        table: StrPath | None = None,
        retract: Mapping[str, str] | None = None,
        secret: Secret | None = None,
    ) -> None:
        self._session, self._cohort_id = session, cohort_id
        self._retract = retract or {}
        self._table = Path(table) if table else None
        self._scores: dict[tuple[str, str], float | None] = {}  # by definition and example
        self._scorer: Scorer | None = None
        self.secret = secret

    def recorded(self) -> None:
        """Call this once the calibration is in the ledger, to drop a script's kept answers."""
        if self._scorer:
            self._scorer.recorded()

    def add(self, batch: Batch) -> Entry:
        """Score the examples, and add the `calibration` entry to the batch."""
        cohort = get_cohort(batch.chain, self._cohort_id)
        if not can_be_calibrated(cohort):
            raise InputError(f"{cohort.id} takes a harness's scores as reported: no calibration")
        live = live_examples(cohort)
        has_sealed_example = any(example.position is None for example in live.values())
        if self.secret is None and (cohort.is_sealed or has_sealed_example):
            self.secret = secret_for(batch.chain.id, cohort.id)
        content = None if cohort.is_mesh else Content(cohort, self.secret)
        selection = Selection(cohort, live, self._retract, self.secret)
        for row in examples_in_tables(self._session, batch, cohort, content, self._table):
            selection.add(row)
        examples = selection.examples
        self._score_new(cohort, content, examples)
        definition = cohort.definition.digest
        listed = [
            {**examples[key].public, "score": self._scores[definition, key]}
            for key in sorted(examples, key=lambda key: _order(key, examples[key].public))
        ]
        body = CalibrationBody(
            cohort=cohort.id, definition=definition, examples=batch.put_manifest(listed)
        )
        if selection.retracted:
            body["retracted"] = [
                Retraction(example=key, reason=reason)
                for key, reason in selection.retracted.items()
            ]
        return batch.add("calibration", body)

    def _score_new(
        self, cohort: Cohort, content: Content | None, examples: dict[str, ChosenExample]
    ) -> None:
        """Score the examples that no earlier try at the commit has scored."""
        definition = cohort.definition.digest
        new = {
            key: example.clear
            for key, example in examples.items()
            if (definition, key) not in self._scores
        }
        for key, example in new.items():
            position = cohort.items.position(example["item"])
            if position is None:
                raise InputError(f"the example {key[:12]} is of an item that is gone; retract it")
            # The rules see a sealed example only at the reveal, when it is too late to change it.
            undecidable.note_example(cohort, position, example.get("candidate", {}))
        if new:
            scores = self._scores_of(cohort, content, list(new.values()))
            for key, score in zip(new, scores, strict=True):
                self._scores[definition, key] = score

    def _scores_of(
        self, cohort: Cohort, content: Content | None, examples: list[Example]
    ) -> Sequence[float | None]:
        evaluator = evaluator_of(cohort)
        if content and evaluator.runs_script:
            from idkmesh_ledger.scripts.frozen import example_case  # most cohorts run no script
            from idkmesh_ledger.write.scorer import Scorer

            self._scorer = Scorer(self._session, cohort, content)
            cases = [example_case(cohort.plan, example) for example in examples]
            remedy = "" if cohort.state.freeze else "\nFix it, then append the cohort again"
            given = [answer.score for answer in self._scorer.answers(cases, remedy)]
            judged = zip(cases, examples, given, strict=True)
            self._scorer.warn_of_denials(
                [case for case, example, score in judged if not is_right(example["expect"], score)]
            )
            return given
        if content and cohort.definition.key is None:  # the key is sealed, so the rules lack it
            right_answers = content.answers or {}
            scores = []
            for example in examples:
                right_answer = right_answers[example["item"]]
                answer = example["candidate"].get(cohort.plan["field"])
                scores.append(float(evaluator.accepts(cohort.plan, right_answer, answer)))
            return scores
        return [evaluator.score_example(cohort, example) for example in examples]


def _order(key: str, public: Example) -> tuple[str, str, str]:
    """An example's sort key. It has only public fields, so the order betrays no sealed one."""
    return public.get("item", ""), public["expect"], key


def calibrate(
    session: Session, cohort_id: str, table: StrPath | None, retract: Mapping[str, str] | None
) -> CalibrationReceipt:
    """Record a calibration, with the further examples in `table` and without those retracted."""
    calibrator = Calibrator(session, cohort_id, table, retract)
    session.rehearse(calibrator.add)

    def build(batch: Batch) -> CalibrationReceipt:
        entry = calibrator.add(batch)
        if calibrator.secret and not session.dry_run:
            calibrator.secret.save()
        latest = get_cohort(batch.chain, cohort_id).state.calibration
        assert latest
        receipt = CalibrationReceipt(
            cohort=cohort_id,
            status=latest.status,
            plans=dict(latest.plans),
            examples=examples_of(latest),
        )
        return naming(receipt, entry)

    receipt = session.commit(build)
    calibrator.recorded()
    return receipt
