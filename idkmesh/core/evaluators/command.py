"""`command`: a frozen script gives the scores. The rules never run it; `audit/scripts/` does."""

from idkmesh_ledger.core.evaluators.base import Evaluator
from idkmesh_ledger.core.state.cohort import Cohort


class Command(Evaluator):
    fields = frozenset({"command", "timeout", "min_agreement", "fields", "scorer", "filter"})
    required = frozenset({"command", "timeout"})
    defaults = {"timeout": 60}  # noqa: RUF012
    inputs = frozenset({"key", "examples"})
    runs_script = True

    def kept_semantics(self, new: Cohort, old: Cohort) -> str | None:
        same = _script(new) == _script(old)
        return f"{new.plan['evaluator']} with the same script" if same else None

    def awaits_reveal(self, cohort: Cohort) -> bool:
        return cohort.is_sealed


class GuardedCommand(Command):
    since = 2
    fields = Command.fields | {"env", "network", "agreement", "batch"}
    is_guarded = True


def _script(cohort: Cohort) -> list[str | None]:
    """The command with each frozen file's name replaced by its content, then the key's content."""
    files = cohort.definition["files"]
    words = [*cohort.plan["command"], cohort.definition["body"]["inputs"].get("key", "")]
    sealed = cohort.definition["body"].get("sealed", {})
    hidden = dict.fromkeys(sealed.get("paths", ()), sealed.get("commitment"))
    return [{**hidden, **files}.get(word.removeprefix("./"), word) for word in words]
