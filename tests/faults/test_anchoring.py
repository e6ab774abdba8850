"""Anchoring meets a failing disk and a failing network. The authority and the witness are mocks."""

import sys
from contextlib import suppress
from itertools import count

import pytest
from faults.commands import COMMANDS, EFFORT, Command
from faults.disk import Killed, image_of, kill, restore
from faults.trial import Trial

from support.forgery import Forger
from support.loopback import serve_raw
from support.tsa import Authority
from support.witness import Witness

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the model disk reads /proc")

NETWORK_FAULTS = ["hang up", "status 500", "reply lost", "reply cut", "reply garbled"]


class Parties:
    """An authority and a witness behind one address, whose nth request can be made to fail."""

    def __init__(self, folder):
        self.authority, self.witness = Authority(folder / "tsa"), Witness()
        self.policy = folder / "policy"
        self.fail(None, None)

    def fail(self, at, fault):
        self.requests, self._faults = count(), {at: fault}

    def respond(self, handler, request):
        fault = self._faults.get(next(self.requests))
        if fault == "hang up":
            return
        if fault == "status 500":
            status, headers, body = 500, {}, b""
        elif handler.path == "/tsa":
            status, headers, body = 200, {}, self.authority.reply(request)
        else:
            status, headers, body = self.witness.answer(handler.path, handler.headers, request)
        if fault != "reply lost":
            handler.send_response(status)
            for name, value in {"Content-Length": len(body), **headers}.items():
                handler.send_header(name, value)
            handler.end_headers()
            spoilt = {"reply cut": body[: len(body) // 2], "reply garbled": body[::-1]}
            handler.wfile.write(spoilt.get(fault, body))

    def introduce(self, lab):
        """Gives the options that name each party."""
        genesis = Forger(lab.place).entries()[0]
        self.witness.trust(genesis.body["origin"], genesis.signer)
        self.policy.write_text(f"witness w {self.witness.vkey} {self.url}\nquorum w\n")
        return {"authority": f"--tsa {self.url}/tsa", "witness": f"--policy {self.policy}"}

    def trusted(self, lab):
        """The last seq that each party vouches for, by the real verifier."""
        trust = {"authority": ("--tsa-cert", self.authority.root_pem)}
        trust["witness"] = ("--policy", self.policy)
        return {name: lab.ok("verify-chain", *trust[name])["anchored_through"] for name in trust}


@pytest.fixture
def parties(tmp_path_factory):
    parties = Parties(tmp_path_factory.mktemp("parties"))
    with serve_raw(parties.respond) as parties.url:
        yield parties


class AnchorTrial(Trial):
    """The witness goes back in time with the disk."""

    def __init__(self, witness, *arguments):
        self._witness = witness
        super().__init__(*arguments)
        self._cosigned = dict(witness.latest)

    def disk(self, **options):
        self._witness.latest = {}
        return super().disk(**options)

    def check_aftermath(self, acknowledged):
        self._witness.latest = dict(self._cosigned)
        super().check_aftermath(acknowledged)


@pytest.mark.parametrize("party", ["authority", "witness"])
def test_a_party_that_was_named_is_asked_again_whatever_the_disk_did(
    party, parties, tmp_path, monkeypatch
):
    def is_asked_again(lab):
        # The witness knows the first key only, so this needs that to be remembered too.
        lab.ok("key", "rotate", "spare")
        asked = lab.ok("anchor", "--key", "spare")
        return parties.trusted(lab)[party] == asked["seq"] - 1

    def prepare(lab):
        lab.ok("init")
        return Command(f"anchor {parties.introduce(lab)[party]}", (), holds=is_asked_again)

    trial = AnchorTrial(parties.witness, prepare, tmp_path, monkeypatch)
    trial.take_over_from_each_kill()
    if EFFORT > 1 or party == "witness":  # whose steps include all of the authority's
        trial.fail_each_step()
        trial.cut_the_power_at_each_step()


def test_a_party_that_was_forgotten_stays_so(parties, tmp_path, monkeypatch):
    def prepare(lab):
        lab.ok("init")
        lab.ok("anchor", *parties.introduce(lab)["authority"].split())
        return Command("anchor --forget", (), holds=lambda lab: lab.cli("anchor").code == 2)

    trial = Trial(prepare, tmp_path, monkeypatch)
    trial.take_over_from_each_kill()
    trial.fail_each_step()
    trial.cut_the_power_at_each_step()


def test_a_witness_never_sees_entries_that_a_power_cut_could_take(parties, tmp_path, monkeypatch):
    """It would call the ledger forked for good."""
    trial = Trial(COMMANDS["key_add"], tmp_path, monkeypatch)
    anchor = ["anchor", *parties.introduce(trial.lab)["witness"].split()]

    def once_cosigned(step, call):
        if parties.witness.latest:
            raise Killed

    for step in (step for step, call in enumerate(trial.calls) if call == "fsync"):
        parties.witness.latest = {}
        with trial.disk() as disk:
            with suppress(Killed):
                trial.run(disk, kill(step))
            with pytest.raises(Killed), disk.process(once_cosigned, seed=1):
                trial.lab.cli(*anchor)
            image = disk.power_cuts()[0]
        restore(trial.root, image)
        trial.lab.ok(*anchor)


def test_a_request_that_was_written_is_remembered(tmp_path, monkeypatch):
    """Else its response could not be placed, once the ledger has grown."""
    trial = Trial(COMMANDS["anchor_request"], tmp_path, monkeypatch)
    images = []
    with trial.disk() as disk:
        trial.run(disk, lambda step, call: images.extend(disk.power_cuts()))
    written = [image for image in images if "lab/request.tsq" in image]
    assert written
    assert all(any(b'"requested"' in (data or b"") for data in each.values()) for each in written)


@pytest.mark.parametrize("fault", NETWORK_FAULTS)
def test_a_freeze_stands_and_can_be_anchored_whichever_request_fails(fault, parties, lab, home):
    lab.ok("anchor", *" ".join(parties.introduce(lab).values()).split())
    start = image_of(lab.folder), image_of(home), dict(parties.witness.latest)
    parties.fail(None, None)
    lab.freeze()
    requests = range(next(parties.requests))
    for at in requests if EFFORT > 1 else [requests[NETWORK_FAULTS.index(fault) % len(requests)]]:
        restore(lab.folder, start[0])
        restore(home, start[1])
        parties.witness.latest = dict(start[2])
        parties.fail(at, fault)
        frozen = lab.freeze()
        behind = [name for name, seq in parties.trusted(lab).items() if seq < frozen["seq"]]
        assert [name in warning for name in behind for warning in frozen["warnings"]] == [True]

        assert lab.ok("anchor")["warnings"] == []
        assert min(parties.trusted(lab).values()) >= frozen["seq"]
