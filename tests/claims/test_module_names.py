"""Which frozen files count as modules does not depend on the Python that verifies."""

import re

import pytest

from idkmesh_ledger.core.claims.concerns import design
from support.sketch import SCRIPT, Sketch

KAWI_A = "\U00011f04"  # a letter from Unicode 15 on


@pytest.mark.parametrize(("name", "hiding"), [(KAWI_A, []), ("\xe9", ["json.py"])])
def test_a_python_that_knows_later_letters_finds_the_same_modules(monkeypatch, name, hiding):
    knowing = design._MODULE.pattern.replace(r"(\w+)", rf"([\w{KAWI_A}]+)")
    assert re.fullmatch(knowing, f"{name}.py")
    monkeypatch.setattr(design, "_MODULE", re.compile(knowing))
    files = ["json.py", f"{name}.py"]
    sketch = Sketch(rules=3)
    sketch.frozen(plan={**SCRIPT, "command": ["python", *files]}, texts=dict.fromkeys(files, "x"))
    assert design.shadowing_files(sketch.cohort()) == hiding
