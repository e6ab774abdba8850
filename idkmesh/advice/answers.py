"""Signs that answers are about to be scored otherwise than their author means."""

from collections.abc import Iterator, Mapping, Sequence

from idkmesh_ledger.core.state.answers import answer_text
from idkmesh_ledger.readers.rows import Row
from idkmesh_ledger.readers.tables.names import loose_name
from idkmesh_ledger.store.text import shown, some

_ANSWER_LIKE = frozenset(
    map(
        loose_name,
        (
            "prediction",
            "predicted",
            "pred",
            "output",
            "response",
            "completion",
            "guess",
            "model_answer",
            "model_output",
        ),
    )
)


def likely_misread(
    name: str, rows: Sequence[Row], field: str, key: Mapping[str, str]
) -> Iterator[str]:
    """`key` is empty where it is sealed, or too large to load."""
    given = [(row, answer_text(row.candidate.get(field))) for row in rows] if key else []
    wrong = [
        (row, text) for row, text in given if row.error is None and key.get(row.item, text) != text
    ]
    near = [
        f"{row.place} ({shown(text, 40)} for {shown(key[row.item], 40)})"
        for row, text in wrong
        if _loosely(text) == _loosely(key[row.item])
    ]
    if near:
        yield (
            f"{name}: these differ from the key in spelling only, and count as wrong: "
            + some(near, 3)
        )
    # The items file with one more column has the truth under the very name that is scored.
    others = [
        each for each in rows[0].candidate if each != field and loose_name(each) in _ANSWER_LIKE
    ]
    if others and not wrong:
        yield (
            f"{name}: {field!r} is scored, but {others[0]!r} looks like the answer given. "
            f"If so, use --map {field}={others[0]}"
        )


def _loosely(text: str) -> str | float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return " ".join(text.casefold().split())
