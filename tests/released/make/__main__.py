"""Has release 1 write the ledgers that `ledgers/` lacks, and records its answers for them.

Runs under that release's own interpreter, with the test helpers and examples of its commit.
"""

import argparse
import json
import os
import sys
import tarfile
import tempfile
from pathlib import Path

RELEASE_1 = "4dba5a7a16275a2af01f9ebdc4a6eb8a844bac6a"
LEDGERS = Path(__file__).resolve().parents[1] / "ledgers"


def enter_release_1(scratch):
    source = Path(sys.prefix) / "source.tar.gz"
    if not source.exists():
        sys.exit("Run this with .tools/release-1/bin/python; `make interop` installs it.")
    with tarfile.open(source) as archive:
        if archive.pax_headers["comment"] != RELEASE_1:
            sys.exit(f"{source} is not commit {RELEASE_1}.")
        archive.extractall(scratch)
    sys.path.insert(0, str(scratch / "source" / "tests"))
    for name in [name for name in os.environ if name.startswith(("IDKMESH_", "XDG_", "SSH_A"))]:
        del os.environ[name]
    os.environ |= {"HOME": str(scratch / "home"), "no_proxy": "127.0.0.1"}


def keep(name, lab, questions):
    """Questions are asked in `ledgers/`, of the zip. Trust files are named after their ledger."""
    from support.lab import Lab

    archive = f"{name}.zip"
    lab.ok("export", LEDGERS / archive)
    for file in lab.folder.glob(f"{name}.*"):
        (LEDGERS / file.name).write_bytes(file.read_bytes())
    answers = []
    for question in ["verify-chain", "reproduce --allow-exec", "status", *questions]:
        done = Lab(LEDGERS, init=False).cli(*question.split(), "--json", "--ledger", archive)
        answers.append({"ask": question, "exit": done.code, "answer": done.json})
    lines = ",\n".join(json.dumps(each, separators=(",", ":")) for each in answers)
    (LEDGERS / f"{name}.json").write_text(f"[\n{lines}\n]\n")
    print(name, *(each["exit"] for each in answers))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=Path, help="a folder with the inputs that cases.py names")
    cases_folder = parser.parse_args().cases
    with tempfile.TemporaryDirectory() as scratch:
        enter_release_1(Path(scratch))
        import cases
        import entries
        import evaluators
        import forgeries
        import harnesses
        import tables

        from support.lab import Lab

        recipes = cases.recipes(cases_folder) if cases_folder else {}
        for module in (tables, harnesses, evaluators, entries, forgeries):
            recipes |= module.RECIPES
        for name, recipe in recipes.items():
            if not (LEDGERS / f"{name}.zip").exists():
                lab = Lab(Path(scratch) / "labs" / name)
                keep(name, lab, recipe(lab) or [])


main()
