"""Checks one document against its definition in schemas/idkmesh.json."""

from typing import Any

from idkmesh_ledger import schemas
from idkmesh_ledger.store.errors import InputError

Json = dict[str, Any]

_TITLES = {
    "cohort": "cohort",
    "work_unit": "WorkUnit",
    "plan": "EvaluatorPlan",
    "manifest": "ResultManifest",
    "result": "VerificationResult",
}


def check_shape(kind: str, document: object) -> None:
    try:
        problem = schemas.problem(f"idkmesh#{kind}", document)
    except ValueError as error:  # a value that JSON lacks, or nesting past the validator's limit
        problem = str(error)
    if problem:
        raise InputError(f"not a valid IDKMesh {_TITLES[kind]}: {problem}. Correct that field.")
