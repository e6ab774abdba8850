"""deterministic-patch-verifier: IDKMesh attempts, which are judged from their own documents."""

import hashlib
import re
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple, TypedDict

from idkmesh_ledger.core.evaluators.base import Evaluator
from idkmesh_ledger.core.evaluators.patch_tasks import Document, document, open_plan, work_unit
from idkmesh_ledger.core.mesh import documents
from idkmesh_ledger.core.mesh.verifier import Judgement, LogFacts, blind_spots, judge
from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.core.model.manifests import LOGS, Example, Log
from idkmesh_ledger.core.model.outcome import NOT_GIVEN, Outcome
from idkmesh_ledger.core.model.plans import plan_page
from idkmesh_ledger.core.model.slots import ASSERTED, ERRORED, RECOMPUTED
from idkmesh_ledger.ledger.format.findings import refuse, well_formed
from idkmesh_ledger.ledger.format.times import microseconds
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.holdings import ATTACHED
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.store.objects import MissingObjectError

_LEAST_PATCH = 200  # bytes added to a patch's charge, for reading its task's documents
# The times with a zone that `fromisoformat` reads alike on every Python. It differs on "24:00".
_ZONED_TIME = re.compile(
    r"\d{4}-?(?:\d\d-?\d\d|W\d\d(?:-?\d)?)\D"
    r"(?!24)\d\d(?::?\d\d(?::?\d\d(?:[.,]\d+)?)?)?[^\d.,]?"
    r"(?:Z|[+-]\d\d(?::?[0-5]\d){0,2})",
    re.ASCII,
)


class PatchVerifier(Evaluator):
    fields = required = frozenset({"document"})
    example_field = "patch"
    after_defect = (
        "Use a newer version of the verifier. After the newest, list the tasks in a cohort file "
        "whose [plan] runs a script of your own, and freeze that with --supersedes"
    )

    def kept_semantics(self, new: Cohort, old: Cohort) -> str:
        return ", ".join(sorted(set(new.evaluators) & set(old.evaluators)))

    def blind_spots(self, cohort: Cohort) -> list[str]:
        return [spot for name in cohort.evaluators for spot in blind_spots(name)]

    def is_built_in(self, cohort: Cohort) -> bool:
        return all(plan_page(cohort.chain, plan).read() for plan in cohort.definition.plans)

    def score_example(self, cohort: Cohort, example: Example) -> float:
        cohort.position(example["item"])
        patch = cohort.chain.holdings.read(example["patch"])
        with well_formed():
            judgement = _judge_patch(cohort, example["item"], patch, None, {})
        if judgement is None:
            detail = f"the plan of {example['item']} is hidden; open it with `append plan` first"
            raise refuse("uncalibrated", detail)
        return float(judgement.accepted)


class Assessment(NamedTuple):
    """The status, outcome and judgement that an attempt's documents give."""

    status: int
    outcome: Outcome  # with the score, error and metrics that it must state
    judgement: Judgement | None  # None unless the rules could verify its patch


class FileFacts(TypedDict):
    sha256: str
    size: int


def _judge_patch(
    cohort: Cohort, item: str, patch: bytes, manifest: Document | None, logs: dict[str, Log]
) -> Judgement | None:
    """The verifier's judgement of a patch. None while the task's plan is hidden."""
    task = cohort.definition.tasks[item]
    plan = open_plan(cohort.chain, task)
    if plan is None:
        return None
    facts = {name: LogFacts(log["sha256"], int(log["size"])) for name, log in logs.items()}
    unit = work_unit(cohort.chain, task)
    # Any pattern of the two documents may be tried at any place of the patch.
    cohort.chain.allowance.spend((len(patch) + _LEAST_PATCH) * len(repr((plan, unit))) // 4)
    return judge(plan, unit, patch, manifest, facts)


def assess(cohort: Cohort, outcome: Outcome) -> Assessment:
    """Judge an attempt from its documents. Raises InputError if they do not allow that."""
    chain, task, named = cohort.chain, cohort.definition.tasks[outcome.item], outcome.documents
    unit = work_unit(chain, task)
    manifest = document(chain, named["manifest"]) if "manifest" in named else None
    result = document(chain, named["result"]) if "result" in named else None
    logs = LOGS.read(chain, named["logs"]) if "logs" in named else {}
    right = outcome._replace(score=None, error=None, metrics=NOT_GIVEN)
    if manifest is not None:
        documents.check_manifest(task.document, unit, manifest)
        if result is not None:
            documents.check_result(task.document, unit, manifest, result)
        metrics = documents.metrics_of(task.document, manifest, result)
        right = right._replace(metrics=metrics or NOT_GIVEN)
    if "patch" in named:
        patch = chain.holdings.read(named["patch"])
        judgement = _judge_patch(cohort, outcome.item, patch, manifest, logs)
        if judgement is not None:
            right = right._replace(score=float(judgement.accepted))
            return Assessment(RECOMPUTED, right, judgement)
    if manifest is None or result is None:
        cause = "its plan is hidden (`append plan` opens it)" if "patch" in named else "no patch"
        raise InputError(
            f"the attempt at {outcome.item} cannot be judged: {cause}, and no VerificationResult "
            "stands beside a ResultManifest. Supply one or the other"
        )
    score = documents.score_of(result)
    if score is None:
        error = result["decision_support"]["recommendation"]
        return Assessment(ERRORED, right._replace(error=error), None)
    return Assessment(ASSERTED, right._replace(score=score), None)


def check_attempt(cohort: Cohort, outcome: Outcome, seq: int) -> int:
    """The status of an attempt. Refuses one that states anything else than its documents give."""
    with well_formed():
        status, right, _ = assess(cohort, outcome)
    if outcome.candidate is not NOT_GIVEN or outcome.detached is not None:
        raise refuse("malformed", "an IDKMesh outcome has a patch or a manifest, not a candidate")
    for name in ("score", "error", "metrics"):
        stated, wanted = (_unless_left_out(getattr(each, name)) for each in (outcome, right))
        if stated != wanted:
            raise refuse("wrong-score", f"it states the {name} {stated}, but that is {wanted}")
    if "logs" in outcome.documents:
        for log in LOGS.read(cohort.chain, outcome.documents["logs"]).values():
            cohort.chain.holdings.hold(log["object"], ATTACHED, seq)
            _check_log(cohort.chain, log)
    return status


def _unless_left_out(field: object) -> object:
    return None if field is NOT_GIVEN else field


def start_of(manifest: Document) -> int | None:
    """The latest moment that a ResultManifest's own start time can mean, in microseconds."""
    stated = str(manifest.get("started_at")).upper()
    if not _ZONED_TIME.fullmatch(stated):
        return None
    try:
        started = datetime.fromisoformat(stated)
    except ValueError:
        return None
    return microseconds(started) + (999 if started.microsecond else 999_999)


def log_facts(chunks: Iterable[bytes]) -> FileFacts:
    """A log's hash and size, as IDKMesh writes them."""
    hasher, size = hashlib.sha256(), 0
    for chunk in chunks:
        hasher.update(chunk)
        size += len(chunk)
    return FileFacts(sha256=f"sha256:{hasher.hexdigest()}", size=size)


def _check_log(chain: Chain, log: Log) -> None:
    """Refuse a log that is present and lacks its stated hash or size.

    The verdict rests on those two alone, so that the log can be redacted.
    """
    try:
        facts = log_facts(chain.holdings.stream_if_present(log["object"]))
    except MissingObjectError:
        return  # redacted, or reported with the other missing objects
    if (facts["sha256"], facts["size"]) != (log["sha256"], log["size"]):
        raise refuse("wrong-score", f"the log {log['object']} lacks its stated hash or size")
