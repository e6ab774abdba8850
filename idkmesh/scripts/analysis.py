"""A cohort's frozen analysis: it reads `outcomes.jsonl`, and prints one JSON object of numbers."""

import sys
from collections.abc import Callable, Iterable
from dataclasses import replace

from idkmesh_ledger.core.criteria.arithmetic.exact import as_fraction
from idkmesh_ledger.core.json_text import parse_json_text
from idkmesh_ledger.core.model.analysis import Numbers
from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.core.model.definition import OUTCOMES_FILE
from idkmesh_ledger.messages import shown, some
from idkmesh_ledger.readers.content import Content
from idkmesh_ledger.scripts.denials import Denials, denied_to
from idkmesh_ledger.scripts.frozen import files_of
from idkmesh_ledger.scripts.once import run_once
from idkmesh_ledger.scripts.script import Script, ScriptError
from idkmesh_ledger.scripts.workspace import Files
from idkmesh_ledger.store.errors import InputError

SEED = "1"  # the same for every analysis, so that nobody can shop for one
TRIAL = "IDKMESH_TRIAL"  # set while the rows are made up

Lines = Callable[[], Iterable[bytes]]  # gives the lines of `outcomes.jsonl` anew at each call


class FrozenAnalysis:
    """Runs a cohort's analysis. `content` must have whatever the cohort sealed."""

    def __init__(
        self, cohort: Cohort, content: Content, *, is_confined: bool, is_trial: bool = False
    ) -> None:
        analysis = cohort.definition.analysis
        assert analysis
        self._gives, self._tolerance = analysis["gives"], analysis["tolerance"]
        self._content = content
        self._amended_key = cohort.definition.terms.get("key_file")
        self.script = Script(
            analysis["command"],
            analysis["timeout"],
            wheels=analysis.get("wheels"),
            is_confined=is_confined,
            constants={"IDKMESH_SEED": SEED},
        )
        if is_trial:
            self.script = replace(self.script, constants={**self.script.constants, TRIAL: "1"})

    def _files(self, lines: Lines) -> Files:
        files = {**files_of(self._content), OUTCOMES_FILE: lines()}
        if self._amended_key:  # it governs, so the rows were scored by it
            files[self._content.inputs["key"]] = self._content.stream(self._amended_key)
        return files

    def numbers(self, lines: Lines) -> Numbers:
        """The analysis's numbers for these rows. InputError if it fails, or OtherPlatformError."""
        text = run_once(self.script, self._files(lines)).decode("utf-8-sig", errors="replace")
        try:
            printed = parse_json_text(text, "its output", lax=True)
        except InputError:
            printed = None
        if not isinstance(printed, dict):
            raise self._misprinted(
                f"printed {shown(text.strip(), 200) if text.strip() else 'nothing'}"
            )
        if lacking := [name for name in self._gives if name not in printed]:
            raise self._misprinted(f"printed no {some(lacking)}")
        return {name: self._number(name, printed[name]) for name in self._gives}

    def _number(self, name: str, value: object) -> float | None:
        if value is None:
            return None
        if not isinstance(value, int | float):
            raise self._misprinted(f"printed {shown(value)} for {name}")
        is_finite = abs(value) <= sys.float_info.max  # a fit that fails gives NaN
        return value + 0.0 if is_finite else None  # which also turns -0.0 into 0.0

    def _misprinted(self, cause: str) -> ScriptError:
        return ScriptError(
            f"the script {shown(' '.join(self.script.command))} {cause}. It must print one JSON "
            f"object, with a number or null for each of: {some(self._gives, 10)}. Anything else "
            "belongs on stderr."
        )

    def denied(self, lines: Lines) -> Denials:
        """What the sandbox denies the analysis on these rows."""
        return denied_to(self.script, self._files(lines))

    def differing(self, one: Numbers, other: Numbers) -> list[str]:
        """The names of the numbers that are further apart than the frozen tolerance."""
        return [name for name in self._gives if not self._are_close(one[name], other[name])]

    def _are_close(self, one: float | None, other: float | None) -> bool:
        if one is None or other is None:
            return one is other
        return abs(as_fraction(one) - as_fraction(other)) <= as_fraction(float(self._tolerance))
