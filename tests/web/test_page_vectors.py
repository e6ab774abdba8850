"""The page answers as the command line does."""

import pytest

from idkmesh_ledger import verify_chain
from support.vectors import FOLDER, VECTORS, each, within

pytestmark = pytest.mark.interop


@each(VECTORS)
def test_a_vector_gives_its_finding_or_its_claims(page, vector, monkeypatch):
    monkeypatch.chdir(FOLDER)
    expected, reader = vector["expected"], {"trust": "public", **vector["reader"]}
    answer = page.check(vector["ledger"], **reader)
    codes = {finding["code"] for finding in expected["findings"]}
    status = "unknown" if codes == {"unsupported-version"} else "failed" if codes else "verified"
    assert answer.status == status, answer.text
    result = page.downloaded()
    assert within(result, expected) == expected
    assert bool(answer.claim) == result["integrity"]
    assert all(claim["id"] in answer.claim for claim in result["cohorts"])
    if result["integrity"]:
        assert result == verify_chain(vector["ledger"], **reader).to_json()
