import pytest
from fuzz.targets import SEEDS


@pytest.mark.parametrize("target", SEEDS, ids=lambda target: target.__name__)
def test_a_target_accepts_its_seeds_and_survives_their_damaged_twins(target):
    accepted = []
    for seed in SEEDS[target]:
        assert target(seed)
        for at in range(len(seed)):
            flipped = seed[:at] + bytes([seed[at] ^ 1 << at % 8]) + seed[at + 1 :]
            accepted += [target(flipped), target(seed[:at])]
    assert not all(accepted)
