"""Appending cohorts and plans, from a cohort file or from IDKMesh's documents."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypedDict, cast

from idkmesh_ledger.core.evaluators import patch_tasks
from idkmesh_ledger.core.mesh import documents
from idkmesh_ledger.core.mesh.digests import definition_digest, document_digest
from idkmesh_ledger.core.model.bodies import CohortBody, PlanBody, Seen
from idkmesh_ledger.core.model.cohort import Cohort, all_cohorts, find_cohort, get_cohort
from idkmesh_ledger.core.model.plans import plan_page
from idkmesh_ledger.core.model.versions import version_of
from idkmesh_ledger.core.rules.cohort import table_digest
from idkmesh_ledger.core.rules.plan import table_plan_digest
from idkmesh_ledger.ledger.format.entry import Entry
from idkmesh_ledger.ledger.format.public_keys import format_public
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.write.batch import Batch
from idkmesh_ledger.readers.mesh_files import Document, MeshCohort, load_cohort, load_document
from idkmesh_ledger.readers.settings import parse_settings
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.store.files import read_bytes
from idkmesh_ledger.store.objects import Blob, digest_of
from idkmesh_ledger.user.places import StrPath, require_outside
from idkmesh_ledger.write import home
from idkmesh_ledger.write.define import in_memory
from idkmesh_ledger.write.define.table_draft import TableDraft
from idkmesh_ledger.write.keys import find_key
from idkmesh_ledger.write.receipts import Receipt
from idkmesh_ledger.write.rounds import recorded_timing
from idkmesh_ledger.write.secrets import Secret, secret_for
from idkmesh_ledger.write.session import Session, naming


class _Whereabouts(TypedDict, total=False):
    root: str  # from the folder that holds the ledger
    file: str  # from the root


_TAKEN_BY = {
    "cohort": "`append cohort` takes it",
    "plan": "`append plan` takes it",
    "manifest": "`append outcome` takes it",
    "result": "`append outcome` takes the ResultManifest that it judges",
}


def _require_kind(file: StrPath, kind: str | None, wanted: str) -> None:
    if kind and kind != wanted:
        raise InputError(f"{file} is an IDKMesh {kind}, not a {wanted}; {_TAKEN_BY[kind]}")


def _rules_for(chain: Chain, cohort_id: str) -> int:
    """The rules version to read a cohort's files under: the ledger's, unless it is frozen.

    A frozen cohort keeps its draft's rules, so that freezing it again changes nothing.
    """
    cohort = find_cohort(chain, cohort_id)
    return cohort.definition.rules if cohort and cohort.is_frozen else chain.rules


class Draft:
    """A definition read from disk, which `add` can put into any number of attempts at a commit."""

    def __init__(
        self, session: Session, given: StrPath | Mapping[str, Any], root: StrPath | None
    ) -> None:
        self._session = session
        self._is_file = not isinstance(given, Mapping)
        file = in_memory.NAME if isinstance(given, Mapping) else given
        self._path = Path(file)
        if isinstance(given, Mapping):
            rules = session.read(lambda chain: _rules_for(chain, str(given.get("id"))))
            data, tables = in_memory.as_files(given, version_of(rules))
        else:
            data, tables = read_bytes(self._path), in_memory.InMemory()
        settings = parse_settings(data, str(file))
        kind = documents.document_kind(settings)
        _require_kind(file, kind, "cohort")
        self.secret: Secret | None = None
        self.content: MeshCohort | TableDraft
        if kind == "cohort":
            mesh = load_cohort(self._path, Path(root) if root else None)
            self.content = mesh
            self.id: str = mesh.cohort.value["id"]
            by_name = {str(file): mesh.cohort, **self._mesh_files(mesh)}
            cautions = []
            for name, document in by_name.items():
                cautions += session.leaks.in_file(Blob.of_bytes(document.data), name)
        else:
            folder = Path(root or self._path.parent)
            rules = session.read(lambda chain: _rules_for(chain, str(settings.get("id"))))
            self.content = TableDraft(self._path, data, settings, folder, rules, tables)
            self.id = self.content.id
            cautions = self.content.leaks(session.leaks) + self.content.cautions
            if isinstance(given, Mapping):
                cautions += in_memory.misread_tables(given, tables, rules)
            if self.content.sealed:
                self.secret = secret_for(session.read(lambda chain: chain.id), self.id)
                require_outside(self.secret.path, session.place, "the secret")
        self._root = Path(os.path.realpath(self.content.root))
        session.caution(cautions)

    def add(self, batch: Batch) -> Entry | None:
        """Add the `cohort` entry and its plans. None if the ledger has this very definition."""
        if isinstance(self.content, TableDraft):
            return self._add_table(batch, self.content)
        return self._add_mesh(batch, self.content)

    def remember_root(self) -> None:
        """Note the cohort's folder in the settings, if the entry cannot give a relative path."""
        if "root" not in self._whereabouts() and not self._session.dry_run:
            ledger_id = self._session.read(lambda chain: chain.id)
            roots = home.read_settings(ledger_id).get("roots", {})
            home.change_settings(ledger_id, roots={**roots, self.id: str(self._root)})

    def _whereabouts(self) -> _Whereabouts:
        """Where the cohort's files are, as far as that names no folder of this machine."""
        paths = _Whereabouts()
        ledger = self._session.folder
        if ledger and self._root.is_relative_to(ledger.parent):
            paths["root"] = self._root.relative_to(ledger.parent).as_posix()
        file = Path(os.path.realpath(self._path))
        if self._is_file and file.is_relative_to(self._root):
            paths["file"] = file.relative_to(self._root).as_posix()
        return paths

    def _table_body(self, batch: Batch, table: TableDraft) -> CohortBody:
        """The body of the `cohort` entry. Its open objects go into the batch."""
        chain = batch.chain
        runners = [format_public(find_key(chain, runner)) for runner in table.settings["runners"]]
        body = cast(CohortBody, {**table.body(), **self._whereabouts()})
        body["runners"] = runners
        body["plan"] = table_plan_digest(table.plan)
        body["items"] = batch.put(table.open_items)
        digests = {path: batch.put(blob) for path, blob in table.files.items()}
        body["files"] = batch.put_manifest(digests)
        body["source"] = batch.put(table.source)
        for blob in table.amendable.values():
            batch.put(blob)
        body = {**body, **seen_field(batch, table.settings["seen"])}
        if table.open_key is not None:
            body["key"] = batch.put(table.open_key)
        if self.secret:
            commitment = self.secret.seal(*table.opening())
            body["sealed"] = {"commitment": commitment, "paths": list(table.sealed)}
            for path, data in table.sealed.items():
                if data and chain.holdings.state(digest_of(data)):
                    self._session.warn(f"{path} is in this ledger already; sealing hides nothing")
        return body

    def _add_table(self, batch: Batch, table: TableDraft) -> Entry | None:
        known = find_cohort(batch.chain, self.id)
        if batch.chain.rules != table.rules and not (known and known.is_frozen):
            raise InputError("the ledger was upgraded while its files were read; try again")
        body = self._table_body(batch, table)
        if known and known.definition.digest == table_digest(body):
            before = known.definition.body
            has_same_seen = all(before.get(name) == body.get(name) for name in ("seen", "seen_all"))
            has_same_timing = "draw" not in body or recorded_timing(known) == table.timing
            if known.is_frozen and not has_same_timing:
                known.require_draft("only an amendment can name another round")
            if known.is_frozen or (has_same_seen and has_same_timing):
                return None
        elif known:
            known.require_draft("its definition cannot change (`check` shows what differs)")
        if not plan_page(batch.chain, body["plan"]).read():
            batch.add("plan", {**table.plan, "cohort": self.id})
        return batch.add("cohort", body)

    @staticmethod
    def _mesh_files(mesh: MeshCohort) -> dict[str, Document]:
        files = {}
        for task in mesh.cohort.value["tasks"]:
            files[task["work_unit"]["path"]] = mesh.work_units[task["id"]]
            if task["id"] in mesh.plans:
                files[task["evaluator"]["plan_path"]] = mesh.plans[task["id"]]
            if task["id"] in mesh.negatives:
                files[task["negative_case"]["evidence_path"]] = mesh.negatives[task["id"]]
        return files

    def _add_mesh(self, batch: Batch, mesh: MeshCohort) -> Entry | None:
        known = find_cohort(batch.chain, self.id)
        source = batch.put(mesh.cohort.data)
        if known and known.definition.digest == definition_digest(mesh.cohort.value):
            if known.is_frozen or known.definition.body["source"] == source:
                return None
        elif known:
            known.require_draft("its tasks and plans cannot change")
        for plan in mesh.plans.values():
            _add_mesh_plan(batch, plan, self.id)
        digests = {path: batch.put(file.data) for path, file in self._mesh_files(mesh).items()}
        files = batch.put_manifest(digests)
        body = CohortBody(id=self.id, format="idkmesh", source=source, files=files)
        return batch.add("cohort", {**body, **self._whereabouts()})


def seen_field(batch: Batch, seen: str | list[str]) -> Seen:
    """The field by which a body declares these item ids, or "all", as seen."""
    if not seen:
        return Seen()
    if seen == "all":
        return Seen(seen_all=True)
    return Seen(seen=batch.put_manifest(sorted(set(seen))))


def _add_mesh_plan(batch: Batch, plan: Document, cohort_id: str | None) -> Entry | None:
    digest = document_digest(plan.value)
    cohort = find_cohort(batch.chain, cohort_id or "")
    changes_frozen = cohort and cohort.is_frozen and digest not in cohort.definition.plans
    if plan_page(batch.chain, digest).read() and not changes_frozen:
        return None
    body = PlanBody(evaluator=documents.evaluator_of(plan.value), document=batch.put(plan.data))
    if cohort_id:
        body["cohort"] = cohort_id
    return batch.add("plan", body)


def _owner(batch: Batch, plan: dict[str, Any]) -> Cohort | None:
    """The cohort that commits to this plan, or else one that has a plan of its id."""
    digest = document_digest(plan)
    namesakes = []
    for cohort in all_cohorts(batch.chain):
        for task in cohort.definition.tasks.values():
            evaluator = task.document["evaluator"]
            if evaluator["plan_digest"] == digest:
                unit = patch_tasks.work_unit(batch.chain, task)
                documents.check_plan_binding(task.document, unit, plan)
                return cohort
            if evaluator["plan_id"] == plan["id"]:
                namesakes.append(cohort)
    return min(namesakes, key=lambda cohort: cohort.is_frozen, default=None)


def append_mesh_plan(session: Session, file: StrPath, cohort_id: str | None) -> Receipt:
    """Append an IDKMesh EvaluatorPlan, for the named cohort or else the one that it fits."""
    plan = load_document(Path(file))
    _require_kind(file, documents.document_kind(plan.value), "plan")
    session.caution(session.leaks.in_file(Blob.of_bytes(plan.data), str(file)))

    def build(batch: Batch) -> Receipt:
        try:
            documents.check_plan(plan.value)
            owner = _owner(batch, plan.value)
        except InputError as error:
            raise InputError(f"{file}: {error}") from None
        owner = get_cohort(batch.chain, cohort_id) if cohort_id else owner
        entry = _add_mesh_plan(batch, plan, owner.id if owner else None)
        if owner and document_digest(plan.value) not in owner.definition.plans:
            session.warn(
                f"{owner.id} still names its old plan; update its file and append it again"
            )
        return naming(Receipt(cohort=owner.id if owner else None), entry)

    return session.commit(build)
