"""`reproduce` and a ledger's scripts: what the reader allows, and how much must agree."""

from collections.abc import Sequence
from fractions import Fraction

from idkmesh_ledger.core.evaluators.registry import evaluator_named
from idkmesh_ledger.core.model.bodies import Plan
from idkmesh_ledger.readers.content import Content
from idkmesh_ledger.scripts.frozen import script_of, variables_named
from idkmesh_ledger.scripts.sandbox import why_absent
from idkmesh_ledger.scripts.script import Script
from idkmesh_ledger.store.errors import UnavailableError
from idkmesh_ledger.user.console import Console


class Permission:
    """Whether the reader lets a ledger's scripts run, how confined, and with which variables."""

    def __init__(self, allow_exec: bool, sandbox: bool, env: Sequence[str]) -> None:
        why_no_sandbox = why_absent() if sandbox else None
        if why_no_sandbox:
            raise UnavailableError(
                f"this system has no sandbox: {why_no_sandbox}. Nothing was run. Use another "
                "machine, or read the scripts and pass --allow-exec in a container"
            )
        self._sandbox = sandbox
        self._may_run = sandbox or allow_exec
        self._variables = variables_named(env, "--env")

    def lacks(self, plan: Plan) -> str | None:
        """What the plan's script needs and the reader has not allowed, in words. Else None."""
        withheld = [f" --env {name}" for name in plan.get("env", ()) if name not in self._variables]
        flags = "".join(f" --env {name}" for name in plan.get("env", ()))
        if plan.get("network") and (self._sandbox or not self._may_run):
            return (
                "the frozen script and the network, which --sandbox never opens: read it, then "
                f"pass --allow-exec{flags}"
            )
        if not self._may_run:
            return f"the frozen script: pass --sandbox{flags}, or read it and pass --allow-exec"
        return f"variables that you did not name: pass{''.join(withheld)}" if withheld else None

    def script(self, content: Content, console: Console) -> Script:
        """The cohort's script, confined if the reader asked for that or its evaluator does."""
        is_guarded = evaluator_named(content.plan["evaluator"]).is_guarded
        return script_of(content, self._variables, self.confines(console, is_guarded=is_guarded))

    def confines(self, console: Console, *, is_guarded: bool) -> bool:
        """Whether a script is to run in the sandbox. A guarded one does wherever there is one."""
        why_no_sandbox = why_absent() if is_guarded else None
        if why_no_sandbox:
            console.warn(
                f"the script runs as you, since this system has no sandbox: {why_no_sandbox}"
            )
        return self._sandbox or (is_guarded and not why_no_sandbox)


def meets_agreement(plan: Plan, examples: list[bool], scores: list[bool]) -> bool:
    """Whether enough results agree with the record. The lists say which examples and scores do.

    The scores must meet the plan's share alone too: easy examples make up for no score.
    """
    share = Fraction(str(plan.get("agreement", 1)))
    return all(sum(same) >= share * len(same) for same in (scores, examples + scores))
