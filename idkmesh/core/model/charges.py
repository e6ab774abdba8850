"""What the rules and the claims charge to a verifier's allowance, apart from a criterion's work.

Each is for work that a few bytes can ask for again and again, by naming what is stored already.
"""

PACKED_ROW = 4000
CHUNK_BYTE = 40  # for each decompressed byte
LISTED_ROW = 16_000  # of a submission, a box or a calibration
KEPT_ENTRY = 40_000  # of a forked branch: checking its signature, or judging it by itself
NEW_ITEM = 2000  # adding an item to a set
ITEM = 600  # looking an item up, or considering it for a draw
ITEM_CELL = 1500  # reading one cell of an item for a criterion
TRY = 400  # looking up one try of a slot
SCORE = 2000  # comparing a recorded answer with another key
SHORT_COMPARISON = 40  # bytes of an answer and its key, which the charge for a row covers
RARE_CHARACTER = 600  # of an answer that a later Unicode may read otherwise
TRACK = 600  # looking at another track, cohort or disclosure
CLAIM = 400_000
PASSES_FOR_A_CLAIM = 2  # readings of a claim's outcomes, apart from those for its decisions
DECISION = 40_000
TERMS_CHARACTER = 500  # compiling a criterion
LINE_PAIR = 50  # comparing two texts

# Reading an arm's outcomes.
STRETCH = 2000  # of neighbouring items
PASSED_ITEM = 10
EMPTY_SLOT = 2
SLOT = 50  # for each of its score, metrics and values
ASSERTED_SCORE = 300  # which may differ from every other, and is then a fraction of its own
