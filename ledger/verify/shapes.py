"""Whether a body or a manifest fits its schema, under the rules version that judges it."""

from idkmesh_ledger import schemas
from idkmesh_ledger.ledger.format.findings import needs_upgrade, refuse

# A field from a later version is `malformed`, as it was before any release had that field.
# Never raise this with a new version: the findings on older ledgers would change.
_KNOWN_TO_ALL = 3


def require_shape(schema: str, value: object, rules: int | None, what: str) -> None:
    """Refuse a value that does not fit the schema under this rules version.

    `rules` None allows whatever any known version does, so a rule must never pass None.
    """
    if problem := schemas.problem(schema, value, rules):
        if rules is not None and not schemas.problem(schema, value, max(rules, _KNOWN_TO_ALL)):
            raise needs_upgrade(f"what this {what} adds ({problem})", rules)
        raise refuse("malformed", f"{what}: {problem}")
