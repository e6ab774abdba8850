"""Whose signature is on the terms. Only the reader's own list gives a key a name."""

from idkmesh_ledger.core.claims.fields import SignedBy
from idkmesh_ledger.reports.document.blocks import Fact
from idkmesh_ledger.reports.document.shown import Shown

SIGNED = "Who signed it?"


def who_signed(shown: Shown) -> Fact | None:
    """The answer to "Who signed it?". None for a draft, or if the reader listed no signers."""
    signed_by = shown.claim.signed_by
    if signed_by is None or not shown.has_signers:
        return None
    return answer_for(signed_by, _what_was_signed(shown))


def answer_for(signed_by: SignedBy, what: str) -> Fact:
    signed = f"The signing key {signed_by['key']} signed the {what}"
    if signed_by["name"] is None:
        text = f"{signed}, and your list of signers does not vouch for it."
        return Fact(SIGNED, "Nobody on your list", text, "weak")
    return Fact(SIGNED, signed_by["name"], f"{signed}. The name is from your list.", "strong")


def key_in_words(signed_by: SignedBy, has_signers: bool) -> str:
    key = f"the signing key {signed_by['key']}"
    if signed_by["name"] is not None:
        return f"{key} ({signed_by['name']}, by your list)"
    return f"{key} (nobody on your list)" if has_signers else key


def signer_among_terms(shown: Shown) -> Fact | None:
    """The signing key as a fact among the terms. None where the opening names it already."""
    signed_by = shown.claim.signed_by
    if signed_by is None or shown.has_signers:
        return None
    text = f"The signing key {signed_by['key']} signed the {_what_was_signed(shown)}"
    return Fact("Signature", text=f"{text}. Nothing here shows whose that is.")


def _what_was_signed(shown: Shown) -> str:
    return "submission" if shown.arm and shown.arm.submitter else shown.start[0]
