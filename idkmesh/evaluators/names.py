"""The evaluators that a cohort file can name."""

ANSWER_KEY = "answer-key@1"
COMMAND = "command@1"
REPORTED = "reported@1"

# What a plan must and may say, beside its evaluator.
PLAN_FIELDS: dict[str, tuple[set[str], set[str]]] = {
    ANSWER_KEY: ({"field"}, {"scorer", "filter"}),
    COMMAND: ({"command", "timeout"}, {"min_agreement", "fields", "scorer", "filter"}),
    REPORTED: (set(), {"scorer", "metric", "filter"}),
}
