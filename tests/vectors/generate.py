"""Writes ledgers/ and index.json. Usage: python tests/vectors/generate.py"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
sys.path.append(str(HERE.parent))

from bench import new_bench  # noqa: E402
from invalid import INVALID  # noqa: E402
from valid import VALID  # noqa: E402

from idkmesh_ledger import verify_chain  # noqa: E402
from idkmesh_ledger.store.archive import write_zip  # noqa: E402
from support.lab import files_of  # noqa: E402

LEDGER_FIELDS = "origin size head pinned_through anchored_through"
CLAIM_FIELDS = (
    "id state definition_digest freeze order anchored_by anchored_at outcomes missing scores "
    "verdict conflicts supersedes"
)


def pick(source, names):
    return {name: source[name] for name in names.split()}


def summary(result):
    """What every verifier must agree on, without any wording."""
    cohorts = [
        {
            **pick(claim, CLAIM_FIELDS),
            "exposure": pick(claim["exposure"], "status items"),
            "calibration": pick(claim["calibration"], "status"),
            "result": claim["result"] and pick(claim["result"], "computed values n effective_n"),
        }
        for claim in result["cohorts"]
    ]
    return {**pick(result, LEDGER_FIELDS), "cohorts": cohorts}


class Collection:
    def __init__(self, folder):
        self.folder, self.index, self._names = folder, [], {}
        (folder / "ledgers").mkdir()

    def _save(self, name, content):
        """Equal files are kept once."""
        name = self._names.setdefault(content, f"ledgers/{name}")
        (self.folder / name).write_bytes(content)
        return name

    def add(self, build, code=None):
        name = build.__name__.replace("_", "-")
        with tempfile.TemporaryDirectory() as scratch, new_bench(Path(scratch)) as lab:
            built = build(lab)
            files = files_of(lab.place).items()
            write_zip(lab.folder / "out.zip", ((path, [content]) for path, content in files))
            file = self._save(f"{name}.zip", (lab.folder / "out.zip").read_bytes())
        stated, reader = built if isinstance(built, tuple) else (built, {})
        inputs = dict(reader)
        if "policy" in reader:
            reader["policy"] = self._save("policy.txt", reader["policy"])
            inputs["policy"] = self.folder / reader["policy"]
        if "tsa_certs" in reader:
            reader["tsa_certs"] = [self._save("root.pem", each) for each in reader["tsa_certs"]]
            inputs["tsa_certs"] = [self.folder / each for each in reader["tsa_certs"]]
        result = verify_chain(self.folder / file, **inputs).to_json()
        findings = [{"code": code, "seq": stated}] if code else []
        assert [pick(each, "code seq") for each in result["findings"]] == findings, (name, result)
        expected = {"ok": not code, "findings": findings}
        if not code:
            found = {c["id"]: (c["state"], c["order"], c["verdict"]) for c in result["cohorts"]}
            assert found == stated, (name, found)
            expected.update(summary(result))
        about = {"name": name, "about": build.__doc__, "ledger": file}
        self.index.append({**about, "reader": reader, "expected": expected})


def main():
    with tempfile.TemporaryDirectory() as scratch:
        collection = Collection(Path(scratch))
        for build in VALID:
            collection.add(build)
        for code, build in INVALID:
            collection.add(build, code)
        shutil.rmtree(HERE / "ledgers", ignore_errors=True)
        shutil.copytree(collection.folder / "ledgers", HERE / "ledgers")
    (HERE / "index.json").write_text(json.dumps(collection.index, indent=1) + "\n")
    print(f"wrote {len(collection.index)} vectors")


if __name__ == "__main__":
    main()
