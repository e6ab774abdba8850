"""Prints the commonest words in a note."""

import argparse
from collections import Counter
from pathlib import Path

NOTES = Path("notes").resolve()


def inside(name, root):
    path = (root / name).resolve()
    if not path.is_relative_to(root):
        raise SystemExit(f"{name} is outside {root}")
    return path


def count(text):
    words = text.lower().split()
    return Counter(words)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("note")
    args = parser.parse_args()
    path = NOTES / args.note
    counts = count(path.read_text())
    for word, times in counts.most_common(10):
        print(word, times)


if __name__ == "__main__":
    main()
