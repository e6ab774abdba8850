"""Where a release gave a wrong answer, which today's need not repeat. No verdict is among them."""

import re


def _codes(track):
    return {caution["code"] for caution in track["cautions"]}


def _is_later_arm(track):
    return "arm" in track


def _has_hypotheses(track):
    return bool((track.get("result") or {}).get("hypotheses"))


def _calls(track, function):
    return bool(re.search(rf"\b{function}\(", str(track.get("result"))))


# By code: of which claims, later arms or rows of a board it may be new, or gone.
_GAINED = {
    # The verifier finds a rule that cannot fail, or a constant that passes, by itself.
    "freeze-warnings": lambda track: not track.get("freeze_warnings"),
    # Whatever is retrospective has it.
    "exposure-unknown": lambda track: track.get("order", "retrospective") == "retrospective",
    # The errors of the frozen arms count for a later arm, and an arm's own for its rank.
    "errors-decide": _is_later_arm,
    "unpaired-difference": _is_later_arm,
    # Voided and disclosed items can decide a hypothesis too.
    "voids-decide": _has_hypotheses,
    "disclosed-items-decide": _has_hypotheses,
}
_LOST = {
    # Nobody has stated a sealed score.
    "asserted-values": lambda track: "still-sealed" in _codes(track),
    # An error that a bootstrap reads counts only if it could decide.
    "errors-decide": lambda track: _calls(track, "low"),
    # Sums under each arm's own filter leave out no item.
    "unpaired-difference": lambda track: _calls(track, "sum"),
}


def corrected(then, now):
    """Both objects of an answer, less what was wrong in `then` and is right in `now`."""
    if "cautions" in then and "cautions" in now:
        gained = {code for code in _codes(now) - _codes(then) if _holds(_GAINED, code, now)}
        lost = {code for code in _codes(then) - _codes(now) if _holds(_LOST, code, now)}
        then, now = _without_cautions(then, lost), _without_cautions(now, gained)
    if "rank_by" in then and any(map(_has_lost_its_rank, now.get("arms", ()))):
        then, now = _without_ranks(then), _without_ranks(now)
    if now.get("clusters") is not None:  # these took the items of a cluster for independent
        then = {name: then[name] for name in then if name not in ("stderr", "low", "high")}
    if then.get("sandbox") and now.get("sandbox"):  # prose about this system, and today's sandbox
        then = {**then, "sandbox": now["sandbox"]}
    return then, now


def _holds(table, code, track):
    return code in table and table[code](track)


def _without_cautions(track, codes):
    return {**track, "cautions": [each for each in track["cautions"] if each["code"] not in codes]}


def _has_lost_its_rank(row):
    """In the release, excluded errors could buy a rank."""
    return row["score"] is not None and row["rank"] is None and row["errors"] > 0


def _without_ranks(board):
    rows = sorted(board["arms"], key=lambda row: row["arm"])
    return {**board, "arms": [{**row, "rank": None, "apart_from_next": None} for row in rows]}


# What follows turns on entries that an answer does not show, so it goes by a history's seed,
# and names the cohort.

# The key could be read before the submission: in a draft (134), or a revealed predecessor (190).
_NEVER_BLIND = {134: "co1", 190: "co2"}
# A mapped file was redacted, so nobody can tell whether --map passed over one of its columns.
_MAY_HAVE_CHOSEN_A_COLUMN = {139: "co3", 150: "co1", 197: "co1", 200: "co1", 298: "co2"}
# --map spelt the file's only score column in another case, which is no choice.
_CHOSE_NO_COLUMN = {163: "co1", 201: "co3"}
# Disclosed items decide a hypothesis, and a board shows no hypotheses.
_DISCLOSURE_DECIDES = {97: "co1"}


def correct_history(seed, then, now):
    """Takes what release 2 got wrong in this history out of both answers, in place."""
    for track in _tracks(then, _NEVER_BLIND.get(seed)):
        if "blind" in track:
            track["blind"] = False
    for track in _tracks(then, _CHOSE_NO_COLUMN.get(seed)):
        _drop_chosen_column(track)
    if "rank_by" in now and now["cohort"] == _DISCLOSURE_DECIDES.get(seed):
        for board in (then, now):
            board.update(_without_cautions(board, {"disclosed-items-decide"}))
    if now.get("redactions"):
        for answer in (then, now):
            for track in _tracks(answer, _MAY_HAVE_CHOSEN_A_COLUMN.get(seed)):
                _drop_chosen_column(track)


def _tracks(answer, cohort):
    """The cohort's claim and its later arms, or the rows of its board."""
    if cohort is None:
        return
    if "rank_by" in answer and answer["cohort"] == cohort:
        yield from answer["arms"]
    for claim in answer.get("cohorts", ()):
        if claim["id"] == cohort:
            yield from (claim, *claim.get("later_arms", ()))


def _drop_chosen_column(track):
    if "cautions" in track:
        track.update(_without_cautions(track, {"column-chosen-later"}))
