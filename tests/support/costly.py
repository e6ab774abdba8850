"""Small valid ledgers that ask a verifier for much work, by naming the same objects again.

Each kind is a function of a lab. It records one honest round there, and gives a function that signs
the next round, as a modified client could, without doing its work.
"""

import random
from itertools import count

from idkmesh_ledger.core.rules.cohort import table_digest
from idkmesh_ledger.core.rules.submission import signed_message
from idkmesh_ledger.ledger.format.public_keys import format_public
from idkmesh_ledger.ledger.format.segments import frame, segment_name
from support.forgery import Forger

_REPORTED = {"evaluator": "reported@1"}
_MATH = {"evaluator": "answer-key@3", "key": "key.json", "match": "math"}
_ANY = {"pass_if": 'accuracy("A") > 0.5'}


def stored_bytes(place):
    return sum(path.stat().st_size for path in place.rglob("*") if path.is_file())


class Copier(Forger):
    """Signs many entries, and writes them as one segment."""

    def __init__(self, place):
        super().__init__(place)
        self.honest, self._new = self.entries(), []
        self.tip, self.size = self.honest[-1], stored_bytes(self.place)
        self.frozen = {"cohort": "quiz", "freeze": self.last("freeze").id}

    def add(self, kind, body):
        self.tip = self.sign(kind, body, self.tip)
        self._new.append(self.tip)
        self.size += len(frame([self.tip.raw]))
        return self.tip

    def copy_cohort(self, number):
        """The cohort again, with all that happened to it, under another id."""
        name, renamed = f"c{number}", {}
        for entry in self.honest:
            if entry.kind == "cohort":
                body = {**entry.body, "id": name}
                renamed[table_digest(entry.body)] = table_digest(body)
            elif "cohort" in entry.body:
                named = {k: renamed.get(v, v) for k, v in entry.body.items() if isinstance(v, str)}
                body = {**entry.body, **named, "cohort": name}
                body |= {"seen_all": True} if entry.kind == "freeze" else {}
            else:
                continue
            renamed[entry.id] = self.add(entry.kind, body).id

    def add_arm(self, number):
        self.add("arm", {**self.frozen, "arm": f"a{number}"})

    def write(self):
        self.store.create(segment_name(len(self.honest)), frame(each.raw for each in self._new))
        self.sign_checkpoint()


def build(kind, lab, scale=1.0, rounds=None, size=None):
    """So many more rounds, or as many as bring it to this size. `scale` shrinks each round."""
    next_round = KINDS[kind](lab, scale)
    copier = Copier(lab.place)
    for number in count() if rounds is None else range(rounds):
        next_round(copier, number)
        if size and copier.size >= size:
            break
    copier.write()


def _cohort_file(lab, items, answer="1", **settings):
    answers = {f"{n:x}": answer for n in range(max(2, int(items)))}
    settings = {"arms": ["A"], "packed": True, "criterion": _ANY, **settings}
    return lab.cohort_file(answers=answers, **settings), list(answers)


def _freeze(lab, items, **settings):
    file, ids = _cohort_file(lab, items, **settings)
    lab.ok("freeze", file)
    return ids


def _record(lab, rows):
    with lab.open() as ledger:
        ledger.record("quiz", rows)


def _slots(items, repeats):
    return [{"item": each, "arm": "A", "repeat": n + 1} for each in items for n in range(repeats)]


def _intervals(how_many, arm="A"):
    ends = (f"low(mean({arm}.score * {arm}.score + {n}))" for n in range(how_many))
    return {"pass_if": " + ".join(ends) + " > 0"}


def _any_scores(items):
    draws = random.Random(1)
    return [{**slot, "score": draws.random()} for slot in _slots(items, 1)]


def rows(lab, scale):
    """Cohort after cohort names one pack of bare scores."""
    items = _freeze(lab, 200 * scale, plan=_REPORTED, repeats=100)
    _record(lab, [{**slot, "score": 1} for slot in _slots(items, 100)])
    return Copier.copy_cohort


def replies(lab, scale):
    """The same with replies that compress well, and are slow to read."""
    items = _freeze(lab, 200 * scale, plan=_MATH)
    reply = "1," * 240
    _record(lab, [{**slot, "answer": f"{reply}{slot['item']}"} for slot in _slots(items, 1)])
    return Copier.copy_cohort


def keys(lab, scale):
    """Short replies, each compared with very many accepted answers."""
    repeats, accepted = (
        int(50 * scale),
        [f"\\frac{{{n}}}{{7}}+\\sqrt{{{n}}}" for n in range(2, 200)],
    )
    items = _freeze(lab, 2, answer=accepted, plan=_MATH, repeats=repeats)
    slots = _slots(items, repeats)
    _record(lab, [{**slot, "answer": f"\\frac{{{slot['repeat']}}}{{3}}"} for slot in slots])
    return Copier.copy_cohort


def intervals(lab, scale):
    """A rule of several bootstraps, over scores that all differ."""
    items = _freeze(lab, 2500 * scale, plan=_REPORTED, criterion=_intervals(2))
    _record(lab, _any_scores(items))
    return Copier.copy_cohort


def standings(lab, scale):
    """Each cohort's reveal scores one pack, and has its standing checked."""
    items = _freeze(lab, 2500 * scale, sealed=["key.json"])
    _record(lab, [{**slot, "answer": slot["item"][-1]} for slot in _slots(items, 1)])
    lab.ok("append", "standings", "quiz")
    lab.ok("append", "reveal", "quiz")
    return Copier.copy_cohort


def items(lab, scale):
    """Arms with no outcome, whose rule reads a column of many items."""
    later = {"pass_if": "mean(new.score, where=item.question != 'x') > 0"}
    _freeze(lab, 5000 * scale, plan=_REPORTED, criterion={**_ANY, "later_arms": later})
    return Copier.add_arm


def amendments(lab, scale):
    """Arms with no outcome, each judged again under every late amendment."""

    def terms(how_many):
        rule = _intervals(how_many)["pass_if"] + " and mean(new.score) > 0"
        return {"plan": _REPORTED, "criterion": {**_ANY, "later_arms": {"pass_if": rule}}}

    _record(lab, _any_scores(_freeze(lab, 100 * scale, **terms(1))))
    for how_many in (2, 1):
        file, _ = _cohort_file(lab, 100 * scale, **terms(how_many))
        lab.ok("append", "amendment", "quiz", file, "--reason", "again")
    return Copier.add_arm


def disclosures(lab, scale):
    """Every arm's claim goes through every disclosure."""
    _record(lab, _any_scores(_freeze(lab, 4, plan=_REPORTED)))

    def next_round(copier, number):
        copier.add_arm(number)
        copier.add("disclosure", {"cohort": "quiz", "text": "x", "item": "0"})

    return next_round


def submissions(lab, scale):
    """One manifest of answers, submitted under name after name."""
    given = [{"item": item, "repeat": 1, "error": "error"} for item in _freeze(lab, 2000 * scale)]
    answers = Forger(lab.place).put(given)

    def next_round(copier, number):
        key = format_public(copier.signer.public)
        body = {**copier.frozen, "arm": f"a{number}", "answers": answers, "key": key}
        signature = copier.signer.sign(signed_message(copier.honest[0].id, body))
        copier.add("submission", {**body, "signature": signature.hex()})

    return next_round


def forks(lab, scale):
    """Branch after branch names one pack, and has each of its rows weighed by itself."""
    rows(lab, scale / 10)

    def next_round(copier, number):
        shared = copier.honest[-1]
        again = copier.sign("pack", shared.body, shared, at=shared.time + number + 1)
        branch = frame([shared.raw, again.raw])
        copier.size += len(branch)
        copier.add("fork", {"entries": copier.put(branch), "holdings": copier.put([])})

    return next_round


KINDS = {
    kind.__name__: kind
    for kind in (
        *(rows, replies, keys, intervals, standings),
        *(items, amendments, disclosures, submissions, forks),
    )
}
