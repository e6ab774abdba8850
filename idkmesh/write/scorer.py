"""A writer's use of a cohort's frozen script."""

import json
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.messages import some
from idkmesh_ledger.readers.content import Content
from idkmesh_ledger.scripts.answers import Answer, Reply
from idkmesh_ledger.scripts.frozen import (
    Case,
    denied_on,
    failures_in,
    run_script,
    sample_of,
    script_of,
    suspects,
    variables_named,
)
from idkmesh_ledger.scripts.sandbox import why_absent
from idkmesh_ledger.scripts.script import Script, ScriptError, TooSlowError
from idkmesh_ledger.store.errors import UnavailableError
from idkmesh_ledger.write import home
from idkmesh_ledger.write.authorship import keys_of_sole_author
from idkmesh_ledger.write.kept_answers import KeptAnswers
from idkmesh_ledger.write.session import Session


class Scorer:
    """Scores candidates with a cohort's script. Call `recorded` once they are in the ledger.

    It holds no page of the chain, so it outlasts a retried commit.
    """

    def __init__(self, session: Session, cohort: Cohort, content: Content) -> None:
        self._session = session
        self._cohort_id = cohort.id
        self._content = content
        self.resumes = evaluator_of(cohort).is_guarded
        self._kept = KeptAnswers(home.answers_path(cohort.chain.id + cohort.definition.digest))
        self._answers: dict[str, Answer] = {}
        self._authors_keys = keys_of_sole_author(cohort)

    @cached_property
    def _script(self) -> Script:
        """The script to run. The user is first warned of what it could reach."""
        session = self._session
        names = self._content.plan.get("env", ())
        variables = variables_named(names, f"the plan of {self._cohort_id}")
        risks = [f"gets your {some(variables, len(variables))}"] if variables else []
        why_no_sandbox = why_absent() if self.resumes else None
        if why_no_sandbox:
            risks.append(f"runs as you, since this system has no sandbox: {why_no_sandbox}")
        warning = f"the script of {self._cohort_id} {', and '.join(risks)}"
        if risks and session.signer.public.hex() not in self._authors_keys:
            session.caution([f"{warning}. Another key may have written it"])
        elif why_no_sandbox:
            session.warn(warning)
        return script_of(self._content, variables, is_confined=self.resumes and not why_no_sandbox)

    def answers(self, cases: Sequence[Case], remedy: str = "") -> list[Answer]:
        """The script's answer to each case. If it fails on any, the error ends with `remedy`."""
        replies = self.replies(cases, remedy)
        if failures := failures_in(cases, replies):
            raise self._error(failures, remedy)
        return [reply for reply in replies if isinstance(reply, Answer)]

    def replies(self, cases: Sequence[Case], remedy: str = "") -> list[Reply]:
        """As `answers`, but the script may decline single cases, which are then not kept."""
        if not cases:
            return []
        try:
            if self.resumes:
                return self._ask_only_new(cases)
            return run_script(self._script, self._content, cases)
        except ScriptError as error:
            raise self._error(str(error), remedy) from None

    def _error(self, cause: str, remedy: str) -> ScriptError:
        kept = f"\nAnswers so far: {len(self._answers):,}. They are kept, so try again."
        return ScriptError(f"{cause}{kept if self._answers else ''}{remedy}")

    def _ask_only_new(self, cases: Sequence[Case]) -> list[Reply]:
        """Run the script on the cases with no kept answer, and keep each batch as it ends."""
        keys = [_key_of(case) for case in cases]
        self._resume(keys)
        new = {key: case for key, case in zip(keys, cases, strict=True) if key not in self._answers}
        new_keys, new_cases = list(new), list(new.values())

        def keep(batch: range, replies: list[Reply]) -> None:
            pairs = zip(new_keys[batch.start : batch.stop], replies, strict=True)
            given = {key: reply for key, reply in pairs if isinstance(reply, Answer)}
            self._answers.update(given)
            self._kept.add(given)
            self._session.console.progress("scoring", batch.stop, len(new_keys))

        try:
            replies = run_script(self._script, self._content, new_cases, keep) if new else []
        except TooSlowError:
            raise  # looking for denials would take as long again
        except ScriptError as error:
            denied = self._denied(suspects(error, new_cases))
            raise ScriptError(f"{error}\n{denied}." if denied else str(error)) from None
        by_key = {**self._answers, **dict(zip(new_keys, replies, strict=True))}
        return [by_key[key] for key in keys]

    def _denied(self, cases: Sequence[Case]) -> str:
        """What the sandbox denies the script on these cases, in words. Empty if nothing is seen."""
        if not cases or self._script.network:  # another call may cost money
            return ""
        denials = denied_on(self._script, self._content, cases)
        return str(denials) if denials.things else ""

    def warn_of_denials(self, misjudged: Sequence[Case]) -> None:
        """Warn if the sandbox denies the script something on the cases that it misjudged.

        A script that catches its own errors shows a denial only as a wrong score.
        """
        if denied := self._denied(sample_of(misjudged)):
            self._session.warn(f"the script misjudged {misjudged[0].place}. {denied}")

    def _resume(self, keys: list[str]) -> None:
        kept = self._kept.read()
        earlier = {key: kept[key] for key in keys if key in kept and key not in self._answers}
        if earlier:
            self._answers.update(earlier)
            self._session.warn(
                f"resuming: {len(earlier):,} of {len(keys):,} answers are those of an earlier "
                f"try. They are kept in {self._kept.path}"
            )

    def recorded(self) -> None:
        """Drop the kept answers, now that the ledger has them."""
        if self._answers and not self._session.dry_run:
            with suppress(UnavailableError):  # the commit stands
                self._kept.remove(self._answers)


def _key_of(case: Case) -> str:
    """The name under which the answer to a case is kept."""
    baseline = [] if case.baseline is None else [case.baseline]
    request = [case.item, case.candidate, "", case.attempt, *baseline]
    return home.file_name(json.dumps(request, sort_keys=True, default=repr))
