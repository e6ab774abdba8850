"""The cohort file's schema for editors, made from the one that `freeze` uses.

Taplo reads draft 4. An editor also needs a description of each setting, and the tables that
`freeze` checks by code and not by schema.
"""

from idkmesh_ledger import schemas
from idkmesh_ledger.core.evaluators.registry import table_evaluators
from idkmesh_ledger.readers.cohort_file import _LISTS

_READING = {
    "rows": "A JMESPath to the rows of nested JSON.",
    "columns": "The columns' names, for a table with no header.",
    "encoding": "A legacy code page, such as cp1252.",
    "sheet": "The sheet of a workbook that has several.",
    "separator": "What separates cells. A space stands for any run of spaces and tabs.",
    "quoting": '"none" if quotes are text.',
}
_RULING = {
    "pass_if": "The condition for PASS, such as diff_low('B', 'A') > 0.",
    "rules": "In place of pass_if. The first that holds gives its verdict.",
    "otherwise": "The verdict when no rule holds.",
}
_COMMAND = "The script's command, as a list of words. Files that it names are frozen."
_WHEELS = "A folder from `pip download`. It is frozen, and holds the script's only libraries."
# By the table that holds the settings.
DESCRIPTIONS = {
    "": {
        "id": "The cohort's name in the ledger, such as study/v1.",
        "title": "The question, in one sentence.",
        "items": "The file of items, or a file for each group.",
        "id_field": 'The column of ids. Default: "id".',
        "arms": "What is compared. The first is the control.",
        "repeats": "Outcomes for each item and arm. Default: 1.",
        "retries": "Further tries after an error. Default: 0.",
        "packed": "Record each result file as one entry.",
        "files": "More files and folders to freeze.",
        "sealed": "Files to commit to now, and to show at the reveal.",
        "metrics": "Numbers that every outcome but an error must carry.",
        "values": 'What outcomes carry beside a score: "number", "text" or a range.',
        "protocol": "The file with the study's plan in words. It can be amended.",
        "runner": "The file of code that each run must name. It can be amended.",
        "submissions": "How many submissions each key may make.",
        "due": "The day by which it should have a verdict.",
        "confounds": "Sentences to show with the verdict.",
        "supersedes": "Cohorts that this one replaces.",
        "seen": 'Ids of items whose outcomes you have seen, or "all".',
        "runners": "The only keys that may record.",
        "plan": "How an answer gets its score.",
        "criterion": "What would count as a result.",
        "read": "How the items and the key are read.",
        "results": "How result files are read, and the column for each name.",
        "analysis": "A script whose numbers the criterion reads.",
        "contest": "Makes the cohort a contest.",
        "draw": "A sample, or only a seed, from a public beacon.",
    },
    "plan": {
        "evaluator": "An answer key, a script, reported scores, or only values.",
        "key": "The file of right answers. It may be the items file.",
        "key_field": "The key's column of answers, or a JMESPath.",
        "field": 'The column of your results that holds the answer. Default: "answer".',
        "match": "Which answers count as the same.",
        "labels": "Every option's letter or number.",
        "tolerance": 'The largest difference that match = "number" accepts.',
        "first_choice": "The number that stands for choice A.",
        "if_empty": "The text that an empty answer stands for.",
        "extract": "How the answer is found in a reply, or ways to try in turn.",
        "key_extract": "How the answer is found in the key.",
        "command": _COMMAND,
        "examples": "A table of answers whose right judgement is known.",
        "min_agreement": "The share of examples that must be judged right. Default: 1.",
        "fields": "The fields that the script reads. command@3 gets no others.",
        "timeout": "Seconds for each request. Default: 60.",
        "env": "Names of the variables that the script gets.",
        "network": "Lets the script use the network.",
        "agreement": "The share of scores that `reproduce` must get again. Default: 1.",
        "batch": "The most requests that one process gets.",
        "wheels": _WHEELS,
        "against": "The arm that a pairwise judge compares the others with.",
        "scorer": "Which of a harness's scorers counts.",
        "metric": "Which of a harness's metrics counts, or a table's column of scores.",
        "filter": "Which of lm-eval's filters counts.",
    },
    "criterion": {
        **_RULING,
        "let": "Named expressions, which are reported with the verdict.",
        "hypotheses": "A table for each hypothesis, with a rule of its own.",
        "resample": "How the bootstrap resamples the items.",
        "later_arms": "How later arms are judged, and all arms ranked.",
        "errors": 'An error scores 0 under "incorrect", the default. "exclude" drops it.',
        "unanswered": "Says beforehand that a blank answer is a wrong one.",
        "voids": "Whether an author may void items.",
        "version": "The language's version. Leave it out.",
    },
    "hypotheses": _RULING,
    "rules": {"verdict": "The label to give.", "when": "The condition for it."},
    "resample": {
        "cluster": "A column of the items. Those that share its value are drawn together.",
        "strata": "A column of the items. Each of its values keeps its size.",
    },
    "later_arms": {
        **_RULING,
        "pass_if": "The condition for PASS. `new` is the arm, and `base` its baseline.",
        "let": "More named expressions.",
        "rank_by": "The leaderboard's number. Default: mean(new.score).",
        "lower_is_better": "Whether the lowest number ranks first.",
    },
    "arms": {"model": "The model, which a harness's files must name."},
    "values": {"min": "The least value.", "max": "The greatest value."},
    "extract": {"after": "Takes what follows the last such text."},
    "key_extract": {"after": "Takes what follows the last such text."},
    "read": {**_READING, "key": "How the key is read, if not as the items are."},
    "key": _READING,
    "results": {
        **_READING,
        "item": "The column of item ids.",
        "arm": "The column of arms.",
        "repeat": "The column of repeats.",
        "error": "The column that says why an attempt failed.",
        "answer": "The column of answers, under an answer key.",
        "score": "The column of scores, under reported@1.",
        "map": "Columns for metrics or values that have the name of a setting.",
    },
    "analysis": {
        "command": _COMMAND,
        "gives": "The names of the numbers that it prints.",
        "wheels": _WHEELS,
        "tolerance": "By how much a number may differ under `reproduce`. Default: 1e-9.",
        "timeout": "Seconds. Default: 600.",
    },
    "contest": {
        "split": "The column of the key that says public, private or ignored.",
        "closes": "The deadline, with its zone.",
        "per_day": "How many submissions each key may make in a UTC day.",
        "final": 'Which entry of each key counts. Default: "last".',
    },
    "draw": {
        "items": "How many of the frozen items count. Without it, only a seed is drawn.",
        "strata": "A column of the items, whose values get shares in proportion.",
        "wait": 'From the freeze to the round, as in "10m", "2h" or "1d".',
        "round": "A round of drand's quicknet, in place of wait.",
    },
}
_TEXT, _TRUTH = {"type": "string"}, {"type": "boolean"}


def _table(**settings):
    return {"type": "object", "properties": settings, "additionalProperties": False}


def _criterion():
    rule = {**_table(verdict=_TEXT, when=_TEXT), "required": ["verdict", "when"]}
    ruling = {"pass_if": _TEXT, "rules": {"type": "array", "items": rule}, "otherwise": _TEXT}
    lets = {"type": "object", "additionalProperties": {"type": ["string", "number"]}}
    return _table(
        **{**ruling, "otherwise": {"type": ["string", "null"]}},
        let=lets,
        hypotheses={"type": "object", "additionalProperties": _table(**ruling)},
        resample=_table(cluster=_TEXT, strata=_TEXT),
        later_arms=_table(**ruling, let=lets, rank_by=_TEXT, lower_is_better=_TRUTH),
        errors={"enum": ["incorrect", "exclude"]},
        unanswered={"enum": ["incorrect"]},
        voids=_TRUTH,
        version={"type": "integer", "minimum": 1},
    )


def _in_draft_4(part, whole):
    """A copy with each reference written out, and without the keywords of later drafts."""
    if isinstance(part, list):
        return [_in_draft_4(member, whole) for member in part]
    if not isinstance(part, dict):
        return part
    if "$ref" in part:
        target = whole
        for step in part["$ref"].split("/")[1:]:
            target = target[step]
        return _in_draft_4(target, whole)
    copy = {name: _in_draft_4(member, whole) for name, member in part.items()}
    copy.pop("propertyNames", None)
    if copy.get("required") == []:
        del copy["required"]
    if "exclusiveMinimum" in copy:
        copy |= {"minimum": copy["exclusiveMinimum"], "exclusiveMinimum": True}
    if "if" in copy:
        assert copy["if"].keys() == {"type"}, "the two branches must differ in type alone"
        copy["anyOf"] = [copy.pop("if") | copy.pop("then"), copy.pop("else")]
    return copy


def _described(part, table):
    """A copy in which each setting has its description. One that has none is a KeyError."""
    copy = dict(part)
    if "properties" in part:
        copy["properties"] = {
            name: {**_described(setting, name), "description": DESCRIPTIONS[table][name]}
            for name, setting in part["properties"].items()
        }
    for inner in ("items", "additionalProperties"):
        if isinstance(part.get(inner), dict):
            copy[inner] = _described(part[inner], table)
    if "anyOf" in part:
        copy["anyOf"] = [_described(choice, table) for choice in part["anyOf"]]
    return copy


def editor_schema():
    strict = schemas.load("cohort-file")
    schema = _in_draft_4(strict, strict)
    parts, settings = schema.pop("$defs"), schema["properties"]
    reading, paths = parts["reading"], parts["paths"]
    path = paths["additionalProperties"]
    columns = dict.fromkeys(("item", "arm", "repeat", "error", "answer", "score"), path)
    settings["read"] = _table(**reading["properties"], key=reading)
    settings["results"] = paths | {"properties": {**reading["properties"], **columns, "map": paths}}
    settings["criterion"] = _criterion()
    settings["plan"]["properties"]["evaluator"] = {"enum": table_evaluators()}
    settings["draw"]["properties"]["wait"] = _TEXT
    one_text = {**_TEXT, "minLength": 1}
    for name in _LISTS:  # one text stands for a list of one
        settings[name] = {"anyOf": [*settings[name].get("anyOf", [settings[name]]), one_text]}
    schema["$schema"] = "http://json-schema.org/draft-04/schema#"
    schema["description"] = "For editors. `make docs` writes it from cohort-file.json."
    return _described(schema, "")
