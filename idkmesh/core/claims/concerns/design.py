"""Cautions about what was frozen: the criterion's labels, the evaluator and its code."""

import posixpath
import re
from collections.abc import Iterator
from functools import partial

from idkmesh_ledger import unicode_14
from idkmesh_ledger.core.claims.concerns.python_modules import PYTHON_MODULES
from idkmesh_ledger.core.claims.subject import Note, Subject
from idkmesh_ledger.core.criteria.language import reads
from idkmesh_ledger.core.criteria.language.labels import lookalikes
from idkmesh_ledger.core.evaluators.command import frozen_commands
from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.core.model.keys import accepted_answers
from idkmesh_ledger.core.model.track import Track, tracks_of
from idkmesh_ledger.core.verdicts.deciding import arms_ruled_on
from idkmesh_ledger.core.verdicts.weak_rules import fixed_rules, passing_constant
from idkmesh_ledger.messages import count, some

_SLOTS_ALWAYS_TRIED = 20_000
_SLOTS_TRIED_FOR_AN_OUTCOME = 10
_RULES_LISTED = 3
_MODULE = re.compile(r"(\w+)(?:(?:/__init__)?\.(?:py|pyc|(?:[\w-]+\.)?(?:so|pyd)))")


def lookalike_label(subject: Subject) -> Iterator[str]:
    """A verdict's label reads like another."""
    yield from lookalikes(*reads.labels(subject.criterion))


def one_verdict(subject: Subject) -> Iterator[str]:
    """The criterion gives one label whether or not its rules hold."""
    for labels in reads.labels(subject.criterion):
        if len(set(labels)) == 1:
            yield f"the criterion gives {labels[0]} whether or not its rules hold"


def uncalibrated(subject: Subject) -> Iterator[str]:
    """The evaluator was never shown to tell a good candidate from a bad one."""
    status = subject.claim.calibration.status
    if status not in ("green", "not-applicable"):
        yield f"calibration {status}"


def calibration_red(subject: Subject) -> Iterator[str]:
    """Since the freeze, the evaluator has misjudged examples."""
    if subject.claim.calibration.later == "red":
        yield "a later calibration is red"


def doubts(subject: Subject) -> Iterator[str]:
    """Something would have stopped the freeze, had the rules been able to know it."""
    if found := subject.claim.calibration.doubts:
        yield f"{count(len(found), 'doubt')} about its evaluator or lineage"


def examples_retracted(subject: Subject) -> Iterator[str]:
    """A calibration example of its items was withdrawn."""
    if retracted := subject.claim.calibration.retracted:
        yield f"{count(len(retracted), 'calibration example')} retracted"


def freeze_warnings(subject: Subject) -> Iterator[str]:
    """The freeze recorded warnings. The caution is grave if the rules ask nothing of an arm.

    Such rules are sought again here, since a sealed key or a false client leaves no warning.
    """
    track, known = subject.track, subject.ledger.weak_rules
    which = track.cohort.id, track.joining is not None
    if which not in known:
        known[which] = _weak_rules(track)
    recorded = [] if track.joining else subject.claim.freeze_warnings
    if known[which]:
        yield "; ".join(each.removesuffix(".") for each in known[which][:_RULES_LISTED])
    elif recorded:
        yield Note(f"{count(len(recorded), 'warning')} at the freeze")


def _weak_rules(track: Track) -> list[str]:
    found = [rule.sentence for rule in fixed_rules(track) if rule.asks_nothing]
    key = track.cohort.definition.key
    if key is None or _is_vast_and_empty(track):
        return found
    constant = passing_constant(track, partial(accepted_answers, track.chain, key))
    return [*found, constant] if constant else found


def _is_vast_and_empty(track: Track) -> bool:
    """Whether the cohort has too many slots, for its outcomes, to try a constant answer in each.

    A tiny ledger can declare millions of slots.
    """
    cohort = track.cohort
    slots = cohort.item_count * cohort.definition.repeats * len(arms_ruled_on(track))
    outcomes = sum(each.tally.outcomes for each in tracks_of(cohort))
    return slots > _SLOTS_ALWAYS_TRIED + _SLOTS_TRIED_FOR_AN_OUTCOME * outcomes


def confound(subject: Subject) -> Iterator[str]:
    """The authors declared a confound."""
    yield from subject.claim.confounds


def shadowed_module(subject: Subject) -> Iterator[str]:
    """A script's frozen file may be loaded in place of one of Python's own."""
    if hiding := shadowing_files(subject.cohort):
        yield f"Python may load {some(hiding)} in place of what the code names"


def shadowing_files(cohort: Cohort) -> list[str]:
    """Frozen files that hide Python's own modules, or that no reviewer can read as source."""
    hiding = (_shadowing(cohort, command) for command in frozen_commands(cohort))
    return sorted(set().union(*hiding))


def _shadowing(cohort: Cohort, command: list[str]) -> list[str]:
    paths = cohort.definition.paths
    named = paths.intersection(map(posixpath.normpath, command))
    # Python looks in the working folder, and in the folder of the script that it runs.
    folders = {"", *(posixpath.dirname(path) + "/" for path in named)}
    # The script itself may have any name. Where the command names two, either may be an import.
    modules = [path for path in named if _module_name(posixpath.basename(path))]
    if len(modules) == 1 and modules[0].endswith(".py") and command[1:2] != ["-m"]:
        paths.remove(modules[0])
    return [path for path in sorted(paths) if path.endswith(".pyc") or _hides_module(path, folders)]


def _hides_module(path: str, folders: set[str]) -> bool:
    inner_paths = (path.removeprefix(folder) for folder in folders)
    return any(_module_name(inner_path) in PYTHON_MODULES for inner_path in inner_paths)


def _module_name(path: str) -> str | None:
    """The name under which Python would import this file, if it would."""
    if unicode_14.later_characters(path):  # which only some Pythons take for letters
        return None
    match = _MODULE.fullmatch(path)
    return match[1] if match else None
