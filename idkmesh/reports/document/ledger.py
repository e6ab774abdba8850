"""What holds for the ledger as a whole, and how a reader can check it."""

import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from idkmesh_ledger.audit.verification import Verification
from idkmesh_ledger.messages import count, shown, some, visible
from idkmesh_ledger.reports.document.blocks import (
    Block,
    Bullets,
    Command,
    Fact,
    Facts,
    Item,
    Paragraph,
)

_TO_CHECK = {
    "--trust public": "--trust public checks it, and trusts any service below the shipped roots",
    "--tsa-cert": "to check it, get that authority's root yourself and give --tsa-cert",
    "--policy": "to check it, give a --policy whose quorum they meet",
}
_WHOSE_TRUST = (
    "What is said of pins, anchors and signers reflects what the maker of this report chose to "
    "trust. “You” is that person."
)


def ledger_facts(result: Verification, is_report: bool) -> Iterator[Block]:
    """The name, head, integrity, pin and anchors of a ledger whose integrity holds."""
    size = count(result.size, "entry", "entries")
    facts = [Fact("Name", text=f"{result.origin}, {size}"), Fact("Head", text=str(result.head))]
    facts += [_integrity(result), _pin(result), *([_anchors(result)] if result.anchors else ())]
    yield Facts(facts)
    if result.warnings:
        yield Bullets([Item(warning, "Note", "note") for warning in result.warnings])
    if is_report and (result.pinned_through is not None or result.anchors or result.signers):
        yield Paragraph(_WHOSE_TRUST, is_aside=True)


def _integrity(result: Verification) -> Fact:
    items = [
        Item(f"redacted at entry {each['seq']}: {each['object']}: {each['reason']}")
        for each in result.redactions
    ]
    items += [
        Item(
            f"entry {fork['seq']} keeps {count(fork['kept'], 'entry', 'entries')} of a forked "
            f"branch, {len(fork['conflicts'])} in conflict"
        )
        for fork in result.forks
    ]
    text = "Every hash, link, signature, object and rule checks"
    if skipped := result.skipped_signatures:
        text += f", except {count(skipped, 'signature')} up to your pin, skipped at your request"
    return Fact("Integrity", "ok", f"{text}.", "strong", items)


def _pin(result: Verification) -> Fact:
    if result.pinned_through is None:
        return Fact("Pin", "none given", tone="weak")
    word, later = f"through entry {result.pinned_through}", result.size - 1 - result.pinned_through
    if not later:
        return Fact("Pin", word, "Nothing in this copy lies beyond your pin.", "strong")
    beyond = sum(claim.outcomes_beyond_pin for claim in result.cohorts)
    beyond += sum(arm.outcomes_beyond_pin for claim in result.cohorts for arm in claim.later_arms)
    text = f"{count(later, 'entry', 'entries')} and {count(beyond, 'outcome')} lie beyond your pin."
    return Fact("Pin", word, text, "limited")


def _anchors(result: Verification) -> Fact:
    items = list(map(_anchor, result.anchors))
    if result.anchored_through is None:
        return Fact("Anchors", "unchecked", "None is by a party that you trust.", "weak", items)
    word = f"through entry {result.anchored_through}"
    return Fact("Anchors", word, "By parties that you trust.", "strong", items)


def _anchor(anchor: Mapping[str, Any]) -> Item:
    if anchor["by"]:
        said, hint = f"{', '.join(anchor['by'])} at {anchor['time']}", ""
    else:
        said = (
            f"unchecked. It claims to be from {some(map(shown, anchor['claimed_by'])) or 'nobody'}"
        )
        hint = _TO_CHECK.get(anchor["check_with"], "")
        said += "" if hint else "; it misnames its signer, or uses something that cannot be checked"
    if root := anchor["root"]:
        which = f"shipped as {root['public']}" if root["public"] else f"SHA-256 {root['sha256']}"
        said += f", under the root {shown(root['name'])} ({which})"
    return Item(f"{anchor['kind']} through entry {anchor['through']}: {said}", hint=hint)


def other_cohorts(result: Verification) -> str:
    if others := result.other_cohorts:
        left_out = count(len(others), "other cohort")
        return f"This leaves out {left_out} of the same ledger: {some(others)}."
    return "" if result.cohorts else "This ledger has no cohort."


def option(flag: str, value: str | None) -> list[str]:
    """`flag=value` for a displayed command. Empty if the value is None or has hidden characters."""
    return [f"{flag}={value}"] if value is not None and visible(value) == value else []


def how_to_check(result: Verification, cohort: str | None) -> Iterator[Block]:
    """The command that verifies the report.

    Files get stock names, since the real ones could tell who and where its maker is.
    """
    words = ["idkmesh-ledger", "verify-chain", "claim.zip"]
    said = ["claim.zip is your copy of the ledger; a folder or an address works too."]
    trusted = {anchor["kind"] for anchor in result.anchors if anchor["by"]}
    roots = [anchor["root"] for anchor in result.anchors if anchor["root"]]
    if any(root["public"] for root in roots):
        words += ["--trust", "public"]
        said.append(
            "That trusts any timestamp service below the roots of Sigstore, DigiCert and FreeTSA."
        )
    if not all(root["public"] for root in roots):
        words += ["--tsa-cert", "root.pem"]
        said.append(
            "root.pem is the timestamp authority's root certificate: get it from the authority, "
            "not from the authors."
        )
    if "cosignature" in trusted:
        words += ["--policy", "policy.txt"]
        said.append("policy.txt names the witnesses that you trust.")
    if result.signers:
        words += ["--signers", "signers.txt"]
        said.append(
            "signers.txt has the authors' public keys: get them from a place that you know to be "
            "theirs, not from this report or the ledger."
        )
    said.append(
        "If it prints the head shown here, your copy is the one in this report. No id in this "
        "report serves as a pin: that must be one that you got earlier, from elsewhere."
    )
    yield Command(shlex.join([*words, *option("--cohort", cohort), *option("--arm", result.arm)]))
    yield Paragraph(" ".join(said), is_aside=True)
