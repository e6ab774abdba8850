"""Builders for IDKMesh patches, manifests, results and cohorts."""

import json
from datetime import UTC, datetime
from pathlib import Path

from idkmesh_ledger.core.mesh.digests import bytes_digest, definition_digest, document_digest
from support.corpus import REPOSITORY

EXAMPLE = REPOSITORY / "examples" / "burned-evaluator"
BASELINE = "single-worker-baseline-v1"
ADAPTER_VERSIONS = {"0.2": "0.1.1", "0.3": "0.2.0", "0.4": "0.3.0"}


def read_json(path):
    return json.loads(Path(path).read_bytes())


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(json.dumps(value, indent=1).encode() + b"\n")
    return path


def make_patch(path, added, removed=()):
    """The bytes of a one-hunk patch to `path`. `added` and `removed` are lists of lines."""
    lines = [
        f"diff --git a/{path} b/{path}",
        f"--- a/{path}",
        f"+++ b/{path}",
        f"@@ -1,{len(removed)} +1,{len(added)} @@",
        *(f"-{line}" for line in removed),
        *(f"+{line}" for line in added),
    ]
    return "".join(f"{line}\n" for line in lines).encode()


LOGS = {"stdout.txt": b"wrote candidate.patch\n", "stderr.txt": b""}


def make_manifest(work_unit, patch, signature=BASELINE, *, attempt=1, **fields):
    """A sound manifest, started now, that names LOGS. `fields` replace top-level ones."""
    now = datetime.now(UTC).isoformat().replace("+00:00", "Z")
    artifact = {"id": "candidate-patch", "type": "patch", "locator": "candidate.patch"}
    return {
        "schema_version": "0.1",
        "id": f"{work_unit['id']}/attempt-{attempt:03}",
        "work_unit_id": work_unit["id"],
        "work_unit_version": work_unit["version"],
        "attempt": attempt,
        "worker": {"id": "test-worker"},
        "status": "succeeded",
        "started_at": now,
        "finished_at": now,
        "provenance": {
            "work_unit_digest": document_digest(work_unit),
            "source_revision": work_unit["provenance"]["source_revision"],
        },
        "produced_artifacts": [{**artifact, "digest": bytes_digest(patch)}],
        "logs": [
            {"type": name.removesuffix(".txt"), "locator": name, "digest": bytes_digest(data)}
            for name, data in LOGS.items()
        ],
        "verification_request": {
            "expected_validator_ids": [each["id"] for each in work_unit["validators"]]
        },
        "resources": {"wall_seconds": 1.5, "human_minutes": 0},
        "extensions": {"org.idkmesh.benchmark.structural_signature": signature}
        if signature
        else {},
        **fields,
    }


def write_manifest(folder, work_unit, patch, signature=BASELINE, **fields):
    """Writes a manifest with its patch and logs, and returns the manifest's path."""
    manifest = make_manifest(work_unit, patch, signature, **fields)
    path = write_json(folder / "result-manifest.json", manifest)
    for name, data in {"candidate.patch": patch, **LOGS}.items():
        (folder / name).write_bytes(data)
    return path


def write_result(manifest_path, plan, recommendation="accept_candidate", **fields):
    """Writes a verification-result.json beside a manifest, and returns its path."""
    manifest = read_json(manifest_path)
    repeated = ("work_unit_id", "work_unit_version", "attempt", "started_at", "finished_at")
    result = {
        "schema_version": "0.1",
        "id": f"{manifest['id']}/patch-verification",
        "result_manifest_id": manifest["id"],
        **{key: manifest[key] for key in repeated},
        "independence": {"independent_from_worker": True},
        "findings": [],
        "provenance": {
            **manifest["provenance"],
            "result_manifest_digest": document_digest(manifest),
            "verifier_config_digest": document_digest(plan),
        },
        "decision_support": {"recommendation": recommendation},
        "resources": {"wall_seconds": 0.01},
        **fields,
    }
    return write_json(manifest_path.with_name("verification-result.json"), result)


def derive_plan(plan, work_unit, version, **overrides):
    """`plan` at another version, bound to `work_unit`. `overrides` replace backend fields.

    The required additions carry over under the version's name for them. Where 0.4 has no required
    removals, it gets "old_call(".
    """
    backend = dict(plan["backend"])
    added = backend.pop("required_added_text", None) or backend.pop("required_added_substrings")
    removed = backend.pop("required_removed_substrings", ["old_call("])
    backend["required_added_text" if version == "0.2" else "required_added_substrings"] = added
    if version == "0.4":
        backend["required_removed_substrings"] = removed
    return {
        **plan,
        "schema_version": version,
        "verifier": {**plan["verifier"], "adapter_version": ADAPTER_VERSIONS[version]},
        "backend": backend | overrides,
        "binding": {
            "work_unit_id": work_unit["id"],
            "work_unit_version": work_unit["version"],
            "work_unit_digest": document_digest(work_unit),
            "source_revision": work_unit["provenance"]["source_revision"],
        },
    }


def derive_cohort(
    source_root,
    cohort_path,
    target_root,
    *,
    id,
    plan_version,
    backends=None,
    work_units=None,
    hidden=(),
    extensions=None,
):
    """Writes a frozen successor with all evidence pending, and returns its cohort.json's path.

    A task is named by its id or its position from 1. `backends` maps tasks to backend overrides.
    `work_units` maps tasks to WorkUnit fields to replace (all of them, or a few); a new WorkUnit id
    becomes the task's id too. `plan_version` is one version, or a map from every task to one.
    `hidden` lists tasks, or is True for all. Task N's files are `<id>/work-units/N.json` and
    `<id>/plans/N.json` under `target_root`, hidden plans included.
    """
    cohort = read_json(source_root / cohort_path)
    cohort |= {"id": id, "stage": "frozen", "extensions": extensions or {}}
    cohort.pop("description", None)
    for number, task in enumerate(cohort["tasks"], 1):
        names = (task["id"], number)
        work_unit = read_json(source_root / task["work_unit"]["path"])
        work_unit |= _chosen(work_units, names)
        version = plan_version if isinstance(plan_version, str) else _chosen(plan_version, names)
        plan = read_json(source_root / task["evaluator"]["plan_path"])
        plan = derive_plan(plan, work_unit, version, **_chosen(backends, names))
        is_hidden = hidden is True or any(name in (hidden or ()) for name in names)
        plan |= {"id": f"{id}/plan-{number}", "visibility": "hidden" if is_hidden else "public"}

        unit_path, plan_path = f"{id}/work-units/{number}.json", f"{id}/plans/{number}.json"
        write_json(target_root / unit_path, work_unit)
        write_json(target_root / plan_path, plan)
        if work_unit["id"] != task["work_unit"]["id"]:
            task["id"] = work_unit["id"]
        task["source"]["revision"] = work_unit["provenance"]["source_revision"]
        task["work_unit"] = {
            "path": unit_path,
            "digest": document_digest(work_unit),
            "id": work_unit["id"],
            "version": work_unit["version"],
        }
        task["evaluator"] = {
            "visibility": plan["visibility"],
            "plan_id": plan["id"],
            "plan_digest": document_digest(plan),
            "backend": "unified_diff",
            **({} if is_hidden else {"plan_path": plan_path}),
        }
        case = task["negative_case"]
        task["negative_case"] = {key: case[key] for key in ("description", "expected_category")}
        task["negative_case"]["evidence_status"] = "pending"
        task["evidence"] = {"status": "pending", "attempts": []}
    cohort["definition_digest"] = definition_digest(cohort)
    return write_json(target_root / id / "cohort.json", cohort)


def _chosen(by_task, names):
    return next((by_task[name] for name in names if name in (by_task or {})), {})
