"""Signs that answers are about to be scored otherwise than their author means."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from idkmesh_ledger.advice.answer_shapes import nested_rows, shape_error
from idkmesh_ledger.advice.wrong_answers import Key, wrong_answers
from idkmesh_ledger.core.evaluators.registry import evaluator_named
from idkmesh_ledger.core.model.answers import answer_text
from idkmesh_ledger.core.model.outcome import Outcome
from idkmesh_ledger.messages import shown, some
from idkmesh_ledger.readers.long_answers import whole_field
from idkmesh_ledger.readers.rows import Frozen, answer_field
from idkmesh_ledger.readers.tables.names import ANSWER_NAMES, loose_name
from idkmesh_ledger.store.errors import InputError

ENOUGH_ROWS = 10  # fewer, unless they cover the cohort, are all right or all wrong by chance
_SAMPLE = 200
_ANSWER_LIKE = frozenset(
    ("prediction", "predicted", "pred", "output", "response", "completion", "guess")
) | {"modelanswer", "modeloutput"}
_SCORE_LIKE = frozenset(("score", "correct", "iscorrect", "acc", "accuracy", "exactmatch"))
_KEY_LIKE = frozenset(map(loose_name, (*ANSWER_NAMES, "gt", "reference", "truth")))
_ACCOUNTS_NEGATIVE = re.compile(r"\(([0-9.,]+)\)|([0-9.,]+)-")
_TRUTH_WORDS = {"yes": "true", "1": "true", "no": "false", "0": "false"}


class AnswerCheck:
    """Compares one import's answers with the key, which is None if sealed or too large to load."""

    def __init__(
        self,
        name: str,
        rows: Sequence[Outcome],
        frozen: Frozen,
        key: Key | None,
        *,
        named_column: str | None,
    ) -> None:
        """`named_column` is the column to score, if the user or the cohort chose one."""
        self._name, self._frozen, self._plan = name, frozen, frozen.plan
        self._named_column, self._is_named = named_column, named_column is not None
        self._evaluator = evaluator_named(frozen.plan["evaluator"])
        self._field = str(answer_field(frozen))
        # Programs have long relied on answer-key@1, so it refuses only where the cause is evident.
        self._is_strict = self._evaluator.since > 1
        self._rows = [row for row in rows if row.error is None]
        self._key = key if key and all(row.item in key for row in self._rows) else {}

    def _is_right(self, row: Outcome, column: str) -> bool:
        return self._evaluator.accepts(self._plan, self._key[row.item], row.candidate.get(column))

    @cached_property
    def _other_columns(self) -> list[str]:
        """The candidates' columns that might hold answers, apart from the one that is scored."""
        columns = dict.fromkeys(column for row in self._rows[:_SAMPLE] for column in row.candidate)
        columns.pop(self._field, None)
        columns.pop(whole_field(self._field), None)
        others = (column for column in columns if loose_name(column) not in _SCORE_LIKE)
        return [column for column in others if not self._is_key(column, self._cells(column))]

    def _cells(self, column: str) -> list[tuple[Outcome, object]]:
        return [(row, row.candidate.get(column)) for row in self._rows]

    @cached_property
    def _item_fields(self) -> set[str]:
        return {loose_name(name) for item in self._frozen.some_items() for name in item.row or ()}

    def _is_key(self, name: str, cells: Sequence[tuple[Outcome, object]]) -> bool:
        """Whether a column is a copy of the key, and so must never be suggested for scoring."""
        is_named_so = loose_name(name) in (loose_name(self._frozen.key_field), *_KEY_LIKE)
        if not self._key:  # then the name is all that there is to go by
            return is_named_so and loose_name(name) not in ("answer", "answers", "solution")
        if not is_named_so and _is_answer_like(name):
            return False
        return all(self._repeats_key(row, cell, is_named_so) for row, cell in cells)

    def _repeats_key(self, row: Outcome, cell: object, may_be_respelled: bool) -> bool:
        accepted = self._key[row.item]
        if cell is None or answer_text(cell) in accepted:
            return cell is not None
        if not may_be_respelled:
            return False
        is_source = self._evaluator.key_answers(self._plan, cell) == list(accepted)
        return is_source or self._evaluator.accepts(self._plan, accepted, cell)

    @cached_property
    def _key_answers(self) -> set[str | float]:
        return {_loosely(answer) for answers in self._key.values() for answer in answers}

    def _resembles(self, value: object) -> bool:
        """Whether the value could be the answer to some item."""
        found = self._evaluator.extracted(self._plan, value)
        match = self._plan.get("match")
        if found is None or match in ("number", "choice", "choices"):
            return found is not None
        if match == "math" and re.search(r"[0-9\\]", found):
            return True
        like = _loosely(found)
        return like in self._key_answers or (type(like) is float and self._is_numeric)

    @cached_property
    def _is_numeric(self) -> bool:
        return all(type(answer) is float for answer in self._key_answers)

    def _holds_answers(self, column: str) -> bool:
        """Whether at least half of the column's first cells are answers to some item."""
        rows = self._rows[:_SAMPLE]
        answers = (self._evaluator.extracted(self._plan, row.candidate.get(column)) for row in rows)
        in_key = sum(_loosely(answer) in self._key_answers for answer in answers if answer)
        return 2 * in_key >= len(rows)

    def stop_if_misread(self, items: int) -> None:
        """Refuses a copy of the key, and a column with no answers to the cohort's `items` items."""
        is_telling = len(self._rows) >= max(2, min(items, ENOUGH_ROWS)) and bool(self._key)
        if is_telling:
            self._stop_if_key_is_scored()
        self._stop_if_nested()
        if not is_telling:
            return
        field = self._field
        if not self._is_unlike_key():
            return
        cause = self._evident_cause()
        if cause is None and self._is_strict:
            cause = f"If another column holds the answers, name it with --map {field}=COLUMN."
        if cause:
            raise InputError(
                f"{self._name}: no answer resembles any answer in the key, so all "
                f"{len(self._rows):,} would score 0 for good. {self._example()} {cause} If they "
                "really are all wrong, record them with --as-is."
            )

    def _stop_if_nested(self) -> None:
        rows = list(nested_rows(self._rows, self._frozen))
        if not rows:
            return
        # Programs may rely on answer-key@2 finding the answer in such a text, where it does.
        may_work = not self._key or any(self._is_right(row, self._field) for row in rows)
        if self._evaluator.reads_replies or not may_work:
            column = self._named_column or self._field
            raise shape_error(self._name, rows, self._frozen, column, self._is_key)

    def _stop_if_key_is_scored(self) -> None:
        field, column = self._field, self._named_column
        is_newest = self._evaluator.reads_replies
        if column is not None:
            # Naming the plan's own field is how the user vouches for it.
            is_vouched_for = loose_name(column) == loose_name(field)
            is_named_as_key = loose_name(column) == loose_name(self._frozen.key_field)
            if not is_newest or is_vouched_for or not is_named_as_key:
                return
        if not self._other_columns:
            return
        if not all(self._repeats_key(row, cell, True) for row, cell in self._cells(field)):
            return
        likelier = self._likelier_column()
        # The items' own table, with nothing added: some column of theirs may be the reply.
        given = {loose_name(name) for name in self._rows[0].candidate}
        is_items_table = len(self._item_fields) > 2 and self._item_fields <= given
        if likelier or (is_newest and is_items_table):
            elsewhere = f"in {shown(likelier)}" if likelier else "in another column"
            vouching = "--as-is" if column else f"--map {field}={field}"
            raise InputError(
                f"{self._name}: {shown(column or field)} is right in every row, as a copy of the "
                f"key would be, and the answers given may be {elsewhere}. Name the column to "
                f"score: --map {field}={likelier or 'COLUMN'}, or {vouching} if that is the one."
            )

    def _likelier_column(self) -> str | None:
        """The column that may hold the real answers, when the scored one copies the key."""
        item_fields = self._item_fields
        is_an_item_field = loose_name(self._field) in item_fields
        added = [column for column in self._other_columns if loose_name(column) not in item_fields]
        added.sort(
            key=lambda column: (not _is_answer_like(column), not self._holds_answers(column))
        )
        # The items' own table, with a column added. That column is the answer, whatever it holds.
        is_copy_of_items = is_an_item_field and len(added) < len(self._other_columns)
        for column in added:
            if self._is_all_right(column):
                continue
            is_likely = _is_answer_like(column) or self._holds_answers(column)
            if is_copy_of_items or (is_likely and (self._is_strict or is_an_item_field)):
                return column
        # One published file may have been frozen as the items, replies and all.
        replies = filter(_is_answer_like, self._other_columns if self._is_strict else ())
        return next((column for column in replies if not self._is_all_right(column)), None)

    def _is_all_right(self, column: str) -> bool:
        return all(self._is_right(row, column) for row in self._rows)

    def _is_unlike_key(self) -> bool:
        return not any(
            self._is_right(row, self._field) or self._resembles(row.candidate.get(self._field))
            for row in self._rows
        )

    def _example(self) -> str:
        row = self._rows[0]
        given = row.candidate.get(self._field)
        return (
            f"In {row.place}, {shown(self._field)} is {'empty' if given is None else shown(given)} "
            f"and the key has {shown(self._key[row.item][0])}."
        )

    def _evident_cause(self) -> str | None:
        """Why no answer resembles the key, with the remedy, if the rows show it."""
        column = next(filter(self._holds_answers, self._other_columns), None)
        if column and self._is_strict:
            return f"They may be in {shown(column)}: use --map {self._field}={column}."
        rows = self._rows[:_SAMPLE]
        given = [answer_text(row.candidate.get(self._field)) for row in rows]
        right = [self._key[row.item][0] for row in rows]
        newest = "answer-key@3" if self._frozen.version.finds_final_answers else "answer-key@2"
        successor = f"Burn the cohort, and freeze a successor under {newest} with"
        if 2 * sum(map(_is_word_in, given, right)) >= len(rows):
            return (
                "The key seems to hold worked solutions, or lists of accepted answers. "
                f"{successor} `key_extract`; `new` writes one."
            )
        if self._is_strict and 2 * sum(map(_is_word_in, right, given)) >= len(rows):
            return f"The answers seem to stand inside longer texts. {successor} another `extract`."
        return None

    def _is_misspelt(self, row: Outcome, given: str) -> bool:
        """Whether a wrong answer differs from an accepted one only in how it is written."""
        accepted = self._key[row.item]
        respelled = _respelled(given, row.candidate.get(self._field), accepted)
        return _loosely(respelled) in map(_loosely, accepted)

    def warnings(self) -> Iterator[str]:
        """Sentences on answers that are misspelt, that were not found, or that lie elsewhere."""
        rows, name, field, key = self._rows, self._name, self._field, self._key
        answers = wrong_answers(rows, field, self._plan, key)
        spellings = ((row, given or _text_in(row, field)) for row, given in answers)
        misspelt = [
            f"{row.place} ({shown(given, 40)} for {shown(key[row.item][0], 40)})"
            for row, given in spellings
            if key and given and self._is_misspelt(row, given)
        ]
        if misspelt:
            yield (
                f"{name}: these differ from the key in spelling only, and count as wrong: "
                + some(misspelt, 3)
            )
        unextracted = [row.place for row, given in answers if given is None]
        if unextracted and self._is_strict:
            yield (
                f"{name}: no answer could be extracted from {len(unextracted):,} of "
                f"{len(rows):,} rows, which count as wrong: {some(unextracted, 3)}"
            )
        # The items file with one more column has the truth under the very name that is scored.
        other = next(filter(_is_answer_like, self._other_columns), None)
        if other and not (key and answers) and not self._is_named:
            yield (
                f"{name}: {field!r} is scored, but {other!r} looks like the answer given. "
                f"If so, use --map {field}={other}"
            )


def _respelled(found: str, cell: object, key: Sequence[str]) -> str:
    """The answer as the key would spell it: -3 for (3) or 3-, and true for yes."""
    if key[0] in ("true", "false"):
        return _TRUTH_WORDS.get(found.casefold().strip(" ."), found)
    return _negative(cell) or found


def _text_in(row: Outcome, field: str) -> str | None:
    """The row's cell, if it is a negative number as accounts write it: (3) or 3-."""
    cell = row.candidate.get(field)
    return cell if isinstance(cell, str) and _negative(cell) else None


def _negative(cell: object) -> str | None:
    """-3 for (3) or 3-, as accounts write it."""
    written = _ACCOUNTS_NEGATIVE.fullmatch(cell) if isinstance(cell, str) else None
    return f"-{written[1] or written[2]}" if written else None


def _is_answer_like(column: str) -> bool:
    return loose_name(column) in _ANSWER_LIKE


def _is_word_in(part: str, whole: str) -> bool:
    """Whether `part` stands as whole words in a clearly longer text, case and commas aside."""
    part, whole = (text.replace(",", "").casefold() for text in (part, whole))
    if not 0 < len(part) < len(whole) - 2:
        return False
    return bool(re.search(rf"(?<!\w){re.escape(part)}(?!\w)", whole))


def _loosely(text: str) -> str | float:
    """The number that a text spells, or else the text without its case and spacing."""
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return " ".join(text.casefold().split())
