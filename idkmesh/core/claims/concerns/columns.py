"""The caution for a result file's column that was chosen after the freeze."""

import re
from collections.abc import Iterator

from idkmesh_ledger import unicode_14
from idkmesh_ledger.core.claims.subject import Subject
from idkmesh_ledger.core.criteria.language import reads
from idkmesh_ledger.core.criteria.shape import SCORE
from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.evaluators.sameness import scored_fields
from idkmesh_ledger.core.model.manifests import SOURCE, Source
from idkmesh_ledger.core.model.stored_files import file_content, stored_file
from idkmesh_ledger.ledger.format.findings import RefusedError
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.holdings import REDACTED
from idkmesh_ledger.messages import shown, some
from idkmesh_ledger.store.text import to_text

_OF_A_SLOT = ("arm", "item", "repeat")
_NO_RESULT = (*_OF_A_SLOT, "id", "error", "__index_level_0__", "")  # the last two are pandas'
_SEARCHED_BYTES = 2**16
_CELL_END = re.compile(r"[\",;|\t\r\n]")


def column_chosen_later(subject: Subject) -> Iterator[str]:
    """--map picked, among several, the column of something that the verdict rests on."""
    cohort, chain = subject.cohort, subject.track.chain
    read = [*reads.names_read(subject.criterion), SCORE]
    read += evaluator_of(cohort).read_fields(cohort.plan)
    scored, chosen = set(map(_loose, read)), dict[str, None]()
    for digest, has_unread_columns in subject.track.mapped_sources.read().items():
        source = SOURCE.read(chain, digest)
        for name, column in source["options"]["columns"].items():
            renames_scored = _loose(name) in scored and _loose(name) != _loose(column)
            if name == column or _loose(name) not in (*scored, *_OF_A_SLOT):
                continue
            if "columns" in source:
                passes_over = _passes_over(source["columns"], name, column)
                # Under a seal, an outcome keeps no unread column to show that there was one.
                may_have_others = has_unread_columns or cohort.definition.has_seal
                had_a_choice = renames_scored and may_have_others and _has_rivals(subject, source)
            else:
                passes_over = _may_pass_over(chain, source, name, column, renames_scored)
                had_a_choice = renames_scored and has_unread_columns
            if passes_over or had_a_choice:
                choice = f"{name} from {shown(column)}"
                if "columns" not in source and _is_redacted(chain, source):
                    choice += " (of a file since redacted, which may have had no other)"
                chosen[choice] = None
    if chosen:
        yield f"the import took {some(chosen)}, a choice made after the freeze"


def _is_redacted(chain: Chain, source: Source) -> bool:
    stored = stored_file(source)
    return stored is not None and chain.holdings.state(stored) == REDACTED


def _has_rivals(subject: Subject, source: Source) -> bool:
    """Whether the file has a column that nothing reads, and that is none of the items' own."""
    cohort, definition = subject.cohort, subject.cohort.definition
    if cohort.items.state.is_sealed:  # the reveal will show their columns
        return False
    frozen_map = definition.body["results"]["map"] if "results" in definition.body else {}
    accounted_for = [
        *_NO_RESULT,
        definition.inputs["id_field"],
        *subject.ledger.item_columns(cohort),
        *source["options"]["columns"].values(),
        *frozen_map.values(),
        *definition.metrics,
        *definition.values,
        *scored_fields(cohort),
        cohort.plan.get("metric", SCORE),
    ]
    return not set(map(_loose, source["columns"])) <= set(map(_loose, accounted_for))


def _passes_over(columns: list[str], name: str, taken: str) -> bool:
    """Whether the file has a column of this name, beside the one that was taken for it."""
    namesakes = {column for column in columns if _loose(column) == _loose(name)}
    if _loose(taken) == _loose(name):  # it took one of them, in whatever spelling
        return len(namesakes) > 1
    return bool(namesakes - {taken, *taken.split(".")})


def _may_pass_over(
    chain: Chain, source: Source, name: str, taken: str, renames_scored: bool
) -> bool:
    """Whether the file seems to have a column `name` that was passed over for `taken`.

    Before rules 3 no manifest lists the columns, so they are guessed from how the file begins.
    """
    if _loose(name) in ("item", "repeat"):
        return False
    if _is_redacted(chain, source):
        return True  # a redaction never removes a caution
    text = _opening(chain, source)
    if renames_scored:
        return text is None or _loose(name) in map(_loose, _CELL_END.split(text))
    text = (text or "").lstrip()
    if text.startswith(("{", "[")):
        return _passes_over(re.findall(r'"([^"\\]*)"\s*:', text), name, taken)
    header = _CELL_END.split(text.partition("\n")[0])
    return _passes_over([cell.strip() for cell in header], name, taken)


def _loose(name: str) -> str:
    return re.sub(r"[\W_]", "", unicode_14.known_characters(name).casefold())


def _opening(chain: Chain, source: Source) -> str | None:
    """The first bytes of a result file, as text. None if it is absent or is no text."""
    if "file" not in source:
        return None
    # Read to its end, since only that checks the file against its digest.
    start = b""
    try:
        for chunk in file_content(chain, source):
            chain.allowance.spend(len(chunk))  # a few stored bytes can unpack to a great many
            start += chunk[: _SEARCHED_BYTES - len(start)]
    except RefusedError:  # it does not unpack to the file, which `reproduce` reports
        return None
    text = to_text(start, "replace")
    return None if "\0" in text else text
