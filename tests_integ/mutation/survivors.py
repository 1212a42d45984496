"""The list of known survivors. Each line is a class and a mutant's name."""

from pathlib import Path

FILE = Path(__file__).with_name("survivors.txt")


def read():
    """Give the class of each, by its name."""
    return {_name_in(line): line.split()[0] for line in FILE.read_text().splitlines() if _name_in(line)}


def remove(names):
    lines = FILE.read_text().splitlines(keepends=True)
    FILE.write_text("".join(line for line in lines if _name_in(line) not in names))


def _name_in(line):
    return "" if line.startswith("#") else line.partition(" ")[2].strip()
