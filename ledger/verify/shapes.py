"""Whether a body or a manifest fits its schema, under the rules version that judges it."""

from idkmesh_ledger import schemas
from idkmesh_ledger.ledger.format.findings import needs_upgrade, refuse


def require_shape(schema: str, value: object, rules: int | None, what: str) -> None:
    """`rules` None takes whatever any known version allows."""
    if problem := schemas.problem(schema, value, rules):
        if rules is not None and not schemas.problem(schema, value):
            raise needs_upgrade(f"what this {what} adds ({problem})", rules)
        raise refuse("malformed", f"{what}: {problem}")
