"""`append draw`: record the beacon's round, and hand the drawn items to whoever runs them."""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from idkmesh_ledger.core.model.bodies import DrawBody
from idkmesh_ledger.core.model.cohort import Cohort, get_cohort
from idkmesh_ledger.core.model.draw import seed_of
from idkmesh_ledger.core.model.items import Item, listed_items
from idkmesh_ledger.core.rules.draw import require_signature, round_to_draw
from idkmesh_ledger.ledger.anchors.beacon import due_at
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.format.times import iso_time
from idkmesh_ledger.ledger.verify.anchor_entries import anchor_records
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.write.batch import Batch
from idkmesh_ledger.ledger.write.post import require_plain_address
from idkmesh_ledger.ledger.write.relay import PUBLIC_RELAYS, fetch_signature
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.user.outputs import OutputKind, check_output, write_output
from idkmesh_ledger.user.places import StrPath
from idkmesh_ledger.write.receipts import DrawReceipt
from idkmesh_ledger.write.rounds import is_too_near
from idkmesh_ledger.write.session import Session, naming
from idkmesh_ledger.write.status import draw_status

_DRAWN_FILE = "a file of these very items"


def append_draw(
    session: Session,
    cohort_id: str,
    relays: Sequence[str],
    signature: str | None,
    timeout: int,
    output: StrPath | None,
) -> DrawReceipt:
    """Record the round's signature, unless the cohort has it. Write its items to `output`."""
    if relays and signature is not None:
        raise InputError("give --relay or --signature, not both")
    if timeout < 0:
        raise InputError("--timeout is a number of seconds, from 0")
    addresses = _addresses(relays)
    given = None if signature is None else _from_hex(signature)

    def look(chain: Chain) -> tuple[str, int, bool, list[str]]:
        cohort = get_cohort(chain, cohort_id)
        round_number = round_to_draw(cohort)
        if output is not None:
            check_output(output, session.place, _file_of(cohort, output)[1])
        return cohort.freeze.id, round_number, cohort.awaits_draw, _unanchored(cohort, round_number)

    freeze, round_number, is_awaited, warnings = session.read(look)
    if given is not None:
        require_signature(round_number, given)
    if is_awaited and given is None and not addresses:
        raise InputError(
            f"{cohort_id} awaits round {round_number}, due at {iso_time(due_at(round_number))}. "
            "Give --relay drand, --relay URL or --signature HEX"
        )
    if is_awaited:
        session.caution(warnings)
    if is_awaited and given is None:
        given = _from_relays(session, addresses, round_number, timeout)

    def build(batch: Batch) -> DrawReceipt:
        cohort, entry = get_cohort(batch.chain, cohort_id), None
        if cohort.freeze.id != freeze:
            raise refuse("not-frozen", f"{cohort_id} was amended meanwhile; run this again")
        if cohort.awaits_draw and given is not None:
            body = DrawBody(cohort=cohort_id, freeze=freeze, signature=given.hex())
            entry = batch.add("draw", body)
        return naming(_receipt_for(get_cohort(batch.chain, cohort_id)), entry)

    receipt = session.commit(build)
    if output is not None and not session.dry_run:
        data, kind = session.read(lambda chain: _file_of(get_cohort(chain, cohort_id), output))
        write_output(output, data, session.place, kind)
        receipt.file = str(output)
    return receipt


def _addresses(relays: Sequence[str]) -> list[str]:
    addresses: list[str] = []
    for relay in relays:
        if relay != "drand":
            require_plain_address(relay, "--relay, unless it is drand,")
        addresses += PUBLIC_RELAYS.values() if relay == "drand" else [relay]
    return list(dict.fromkeys(addresses))


def _from_hex(signature: str) -> bytes:
    try:
        return bytes.fromhex(signature)
    except ValueError:
        raise InputError(
            "--signature takes the 96 hexadecimal digits that a relay gives as `signature`"
        ) from None


def _unanchored(cohort: Cohort, round_number: int) -> list[str]:
    """A warning, if no anchor at all covers the terms. Which ones count is up to each reader."""
    anchors = anchor_records(cohort.chain).read()
    if any(anchor["size"] > cohort.freeze.seq for anchor in anchors):
        return []
    remedy = "It is too late for one now"
    if not is_too_near(round_number):
        remedy = "There is still time for `anchor --tsa sigstore`, but not after this wait"
    return [f"draw-not-anchored: no anchor covers the terms of {cohort.id}. {remedy}"]


def _from_relays(
    session: Session, relays: Sequence[str], round_number: int, timeout: int
) -> bytes | None:
    """The round's signature. None in a dry run, which asks nobody."""
    if session.dry_run:
        session.warn(f"a dry run asks nobody; a real one would ask for round {round_number}")
        return None
    assert session.signer  # a key that is missing or locked must not come to light after the wait
    session.console.note(f"round {round_number} is due at {iso_time(due_at(round_number))}")
    progress = partial(session.console.progress, "seconds waited for the round")
    return fetch_signature(relays, round_number, timeout, progress)


def _drawn_items(cohort: Cohort) -> Iterator[Item]:
    items = listed_items(cohort.chain, cohort.items.state.source)
    return (item for position, item in enumerate(items) if position in cohort.counted)


def _receipt_for(cohort: Cohort) -> DrawReceipt:
    status, draw = draw_status(cohort), cohort.state.draw
    assert status
    return DrawReceipt(
        cohort=cohort.id,
        draw=status,
        drawn=[item.id for item in _drawn_items(cohort)],
        seed=seed_of(draw.randomness) if draw else None,
    )


def _file_of(cohort: Cohort, file: StrPath) -> tuple[bytes, OutputKind]:
    """The drawn items' file, in the format of its ending, and which file it may replace.

    That is only one with the same bytes.
    """
    suffix, id_field = Path(file).suffix.lower(), cohort.definition.inputs["id_field"]
    if suffix == ".jsonl":
        rows = ({id_field: item.id, **(item.row or {})} for item in _drawn_items(cohort))
        lines = list(map(json.dumps, rows))
    elif suffix == ".txt":
        lines = [item.id for item in _drawn_items(cohort)]
        if any(line.splitlines() != [line] for line in lines):
            raise InputError(f"an item's id has a line break, so {file} must end in .jsonl")
    else:
        raise InputError(f"{file} must end in .jsonl for the items, or .txt for their ids")
    data = "".join(f"{line}\n" for line in lines).encode()
    return data, OutputKind(_DRAWN_FILE, lambda existing: existing.read(len(data) + 1) == data)
