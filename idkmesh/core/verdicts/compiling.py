"""A cohort's criterion, compiled against the arms, metrics, values and columns that it has."""

from collections.abc import Iterable

from idkmesh_ledger.core.criteria import work
from idkmesh_ledger.core.criteria.columns import column_types, key_type
from idkmesh_ledger.core.criteria.language import later
from idkmesh_ledger.core.criteria.language.criterion import Criterion, compile_criterion
from idkmesh_ledger.core.criteria.language.frozen_form import NEWEST_VERSION
from idkmesh_ledger.core.criteria.language.program import Program
from idkmesh_ledger.core.criteria.shape import NUMBER, Shape
from idkmesh_ledger.core.evaluators.registry import evaluator_named
from idkmesh_ledger.core.model import charges
from idkmesh_ledger.core.model.bodies import CohortBody
from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.core.model.criterion_terms import CriterionTerms
from idkmesh_ledger.core.model.items import ItemSet, listed_items
from idkmesh_ledger.core.model.keys import first_answers, key_type_page
from idkmesh_ledger.core.model.track import Track
from idkmesh_ledger.core.model.versions import Version, version_of
from idkmesh_ledger.ledger.format.findings import needs_upgrade, well_formed
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.messages import shown
from idkmesh_ledger.store.errors import InputError

_RESERVED = ("score", "item", "arm", "repeat", "error")
_NEW_IN_VERSION = {
    2: "a criterion that reads single items, or resamples them,",
    3: "a criterion of version 3, which has diff_low and diff_high,",
}


def declared_shape(
    body: CohortBody, evaluator_name: str, groups: Iterable[str], version: Version
) -> Shape:
    """The names that a table's cohort entry gives a criterion. Columns are not checked yet."""
    values, evaluator = body.get("values", {}), evaluator_named(evaluator_name)
    for name in values:
        if name in _RESERVED or name in body["metrics"]:
            raise InputError(
                f"[values]: {shown(name)} already names a metric, or one of "
                f"{', '.join(_RESERVED)}. Choose another name."
            )
    if not values and not evaluator.gives_scores:
        raise InputError(f'{evaluator_name} needs [values], such as answer = "text". Add them.')
    return Shape(
        arms=tuple(arm["name"] for arm in body["arms"]),
        metrics=tuple(body["metrics"]),
        groups=tuple(filter(None, groups)),
        repeats=int(body["repeats"]),
        values=values,
        has_scores=evaluator.gives_scores,
        key=NUMBER if evaluator.holds_key(body["inputs"]) else None,
        reads_decimal_commas=version.reads_decimal_commas,
        ranges=body.get("ranges", {}),
        given=tuple(body["analysis"]["gives"]) if "analysis" in body else (),
    )


def shape_of(cohort: Cohort) -> Shape:
    """The names that a cohort gives its criterion."""
    definition = cohort.definition
    if cohort.is_mesh:
        return Shape(tuple(definition.arms), tuple(definition.metrics), (), definition.repeats)
    groups = cohort.items.state.groups
    return declared_shape(definition.body, cohort.plan["evaluator"], groups, cohort.version)


def compile_all(terms: CriterionTerms, shape: Shape) -> list[Program]:
    """The criterion's program, and any that judge and rank its later arms."""
    compiled: list[Criterion | later.Ranking | None] = [compile_criterion(terms, shape)]
    if "later_arms" in terms:
        if later.NEW in shape.arms:
            raise InputError("criterion: in later_arms, `new` is the later arm. Rename your arm.")
        if given := later.names_used(terms).intersection(shape.given):
            raise InputError(
                f"criterion: later_arms reads {min(given)}, but the analysis sees only the frozen "
                "arms. Judge and rank later arms by the criterion's own statistics."
            )
        compiled += [later.later_criterion(terms, shape), later.ranking_of(terms, shape)]
    return [each.program for each in compiled if each]


def require_sound_criterion(
    chain: Chain, body: CohortBody, evaluator: str, items: ItemSet, rules: int
) -> None:
    """Refuse a criterion that does not compile. What is sealed cannot be checked."""
    terms = body["criterion"]
    if terms["version"] > version_of(rules).newest_criterion:
        raise needs_upgrade(_NEW_IN_VERSION[min(terms["version"], NEWEST_VERSION)], rules)
    with well_formed():
        shape = declared_shape(body, evaluator, items.state.groups, version_of(rules))
        if reads_items(terms) and "key" in body:
            shape = shape._replace(key=_key_type(chain, body["key"]))
        if _compiles_without_columns(terms, shape):
            return
        if reads_items(terms) and not items.state.is_sealed:
            shape = shape._replace(columns=_column_types(chain, items))
        compile_all(terms, shape)


def _compiles_without_columns(terms: CriterionTerms, shape: Shape) -> bool:
    """Whether the criterion compiles and names no column, so that the items need not be read."""
    try:
        programs = compile_all(terms, shape)
    except InputError:
        return False
    steps = (step for program in programs for step in program.steps)
    return "resample" not in terms and all(step.operation != "item" for step in steps)


def reads_items(terms: CriterionTerms) -> bool:
    """Whether a criterion is in a language that can read single items, and resample them."""
    return terms["version"] > 1


def _column_types(chain: Chain, items: ItemSet) -> dict[str, str] | None:
    if items.column_types.read() is None:
        rows = (item.row or {} for item in listed_items(chain, items.state.source))
        items.column_types.write(column_types(rows))
    return items.column_types.read()


def _key_type(chain: Chain, digest: str) -> str:
    page = key_type_page(chain, digest)
    if not page.read():
        page.write(key_type(first_answers(chain, digest)))
    return page.read()


def criterion_terms(track: Track) -> CriterionTerms:
    """The terms that give this track its verdict. A later arm's come from `later_arms`."""
    terms = track.cohort.definition.criterion
    return later.for_later_arms(terms) if track.joining else terms


def later_criterion_of(cohort: Cohort) -> Criterion | None:
    """The compiled criterion that any later arm would get, if the cohort froze one."""
    has_one = "later_arms" in cohort.definition.criterion
    return _compiled(cohort, for_later_arms=True) if has_one else None


def reads_base(cohort: Cohort) -> bool:
    """Whether the cohort's rules or lets for later arms read a baseline."""
    criterion = later_criterion_of(cohort)
    if criterion is None or not later.has_base(cohort.definition.criterion, shape_of(cohort)):
        return False
    return any(later.BASE in step.arms for step in criterion.program.steps)


def criterion_of(track: Track) -> Criterion:
    """The compiled criterion that gives this track its verdict."""
    return _compiled(track.cohort, for_later_arms=track.joining is not None)


def charge_for_compiling(cohort: Cohort) -> None:
    """Charge a verifier for compiling the cohort's criterion once more."""
    cohort.chain.allowance.spend(charges.TERMS_CHARACTER * len(repr(cohort.definition.criterion)))


def _compiled(cohort: Cohort, *, for_later_arms: bool) -> Criterion:
    """A copy of the compiled criterion. The latest is kept, since each claim asks many times."""
    source = cohort.definition.criterion, shape_of(cohort)
    memo, key = cohort.chain.pages.memo, ("criterion", for_later_arms)
    if key not in memo or memo[key][0] != source:
        charge_for_compiling(cohort)
        compiler = later.later_criterion if for_later_arms else compile_criterion
        memo[key] = source, compiler(*source)
    criterion: Criterion = memo[key][1]
    cohort.chain.allowance.spend(work.OPERATION * len(criterion.program.steps))
    return criterion._replace(program=criterion.program.copy())  # some callers add steps to it
