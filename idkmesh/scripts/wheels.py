"""A frozen folder of wheels: checked, chosen for this machine, and unpacked for one run."""

import os
import sys
import sysconfig
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from email.parser import BytesHeaderParser
from importlib.metadata import distributions
from pathlib import Path
from venv import EnvBuilder

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.tags import sys_tags
from packaging.utils import parse_wheel_filename

from idkmesh_ledger.core.paths import is_safe_relative
from idkmesh_ledger.messages import shown, some
from idkmesh_ledger.readers.archive import Archive
from idkmesh_ledger.scripts.script import OtherPlatformError
from idkmesh_ledger.store.errors import InputError

MAX_UNPACKED_FILES = 200_000
FREE_BYTES = 64 << 20  # a folder of wheels may unpack to this, plus MAX_EXPANSION times its size
MAX_EXPANSION = 20
_MAX_NAME_BYTES, _MAX_PATH_BYTES = 255, 1000
_AGAIN = "Download it again"
_ENTRY_POINT = """\
#!{python}
import sys
from importlib.metadata import EntryPoint
sys.exit(EntryPoint({name!r}, {value!r}, "console_scripts").load()())
"""


class Wheel:
    """One wheel, whose name and list of members are sound."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path, self.size = path, len(data)
        try:
            self.project, self.version, _, self.tags = parse_wheel_filename(path.split("/")[-1])
        except ValueError:
            raise InputError(
                f"{shown(path, 120)} is not named as a wheel is. Take it out of the folder. For "
                "a package that has no wheel, `pip wheel --wheel-dir FOLDER NAME` builds one"
            ) from None
        self._archive = Archive(data, path)
        self.members = [member for member in self._archive.members if not member.is_dir()]
        self._require_plain_paths()
        self._pythons = self._read_pythons()

    def _require_plain_paths(self) -> None:
        for member in self._archive.members:
            name = member.orig_filename.removesuffix("/")
            if not is_safe_relative(name):
                raise InputError(
                    f"{self.path} holds {shown(name)}, a path that could leave its folder. Take "
                    "the wheel from a source that you trust"
                )
            # From Python 3.12 an extra field can give a member a second name, which is then used.
            if member.filename != member.orig_filename:
                raise InputError(
                    f"{self.path} holds {shown(name)} under a second name too, which could leave "
                    "its folder. Take the wheel from a source that you trust"
                )
            longest_part = max(map(len, name.encode().split(b"/")))
            if longest_part > _MAX_NAME_BYTES or len(name.encode()) > _MAX_PATH_BYTES:
                raise InputError(f"{self.path} holds {shown(name)}, too long a path. {_AGAIN}")
        # Whoever reads the wheel must see the very file that runs.
        names = {member.filename for member in self.members}
        if len(names) < len(self.members):
            raise InputError(f"{self.path} holds two files of one name. {_AGAIN}")
        folders = {name.rpartition("/")[0] for name in names}
        if names & folders:
            raise InputError(f"{self.path} uses a file as a folder. {_AGAIN}")

    def _read_pythons(self) -> SpecifierSet:
        """The versions of Python that the wheel says it runs on."""
        for member in self.members:
            folder, _, name = member.filename.partition("/")
            if folder.endswith(".dist-info") and name == "METADATA":
                metadata = BytesHeaderParser().parsebytes(self.read(member))
                try:
                    return SpecifierSet(str(metadata.get("Requires-Python", "")))
                except InvalidSpecifier:
                    return SpecifierSet()  # as pip takes it
        raise InputError(f"{self.path} has no .dist-info/METADATA, so it is no wheel. {_AGAIN}")

    def read(self, member: zipfile.ZipInfo) -> bytes:
        """A member's content. InputError if it is damaged."""
        return self._archive.read(member)

    @property
    def is_native(self) -> bool:
        """Whether the wheel was built for one system, or for one version of Python."""
        is_for_any = (
            (tag.interpreter, tag.abi, tag.platform) == ("py3", "none", "any") for tag in self.tags
        )
        return not any(is_for_any)

    @property
    def suits_this_python(self) -> bool:
        """Whether the wheel's Requires-Python takes the version that is running."""
        return self._pythons.contains(".".join(map(str, sys.version_info[:3])))


def read_wheels(folder: str, files: Mapping[str, bytes]) -> list[Wheel]:
    """The wheels that are these files of a folder. InputError unless they can be unpacked."""
    wheels = [Wheel(path, data) for path, data in sorted(files.items())]
    if not wheels:
        raise InputError(f"{folder} holds no wheel. Fill it with `pip download -d {folder} NAME`")
    sizes = [member.file_size for wheel in wheels for member in wheel.members]
    allowed = FREE_BYTES + MAX_EXPANSION * sum(wheel.size for wheel in wheels)
    if len(sizes) > MAX_UNPACKED_FILES or sum(sizes) > allowed:
        raise InputError(
            f"the wheels in {folder} unpack to too much. The limits are {MAX_UNPACKED_FILES:,} "
            f"files, and {FREE_BYTES >> 20} MiB more than {MAX_EXPANSION} times their size"
        )
    first_of: dict[str, Wheel] = {}
    for wheel in wheels:
        first = first_of.setdefault(wheel.project, wheel)
        if first.version != wheel.version:
            raise InputError(f"{first.path} and {wheel.path} are two versions. Remove one")
    return wheels


def check_wheels(folder: str, files: Mapping[str, bytes]) -> list[str]:
    """Before a freeze: refuse wheels that are unsound or damaged, and warn of native ones."""
    wheels = read_wheels(folder, files)
    for wheel in wheels:
        for member in wheel.members:
            wheel.read(member)
    portable = {wheel.project for wheel in wheels if not wheel.is_native}
    native = [wheel.path.split("/")[-1] for wheel in wheels if wheel.project not in portable]
    warning = (
        f"native wheels tie the script to the system and Python that they name: {some(native, 3)}. "
        "Anywhere else `reproduce` can only say that it could not tell. For another system, add "
        f"its wheels with `pip download --only-binary :all: --platform NAME -d {folder}`"
    )
    return [warning] if native else []


def _for_this_machine(wheels: Sequence[Wheel]) -> list[Wheel]:
    """Of each project, the wheel that pip would choose here. Each must have one."""
    order = {tag: place for place, tag in enumerate(sys_tags())}
    fitting = [wheel for wheel in wheels if order.keys() & wheel.tags and wheel.suits_this_python]
    fitting.sort(key=lambda wheel: min(order[tag] for tag in wheel.tags if tag in order))
    best = {wheel.project: wheel for wheel in reversed(fitting)}
    if unfit := [wheel.path for wheel in wheels if wheel.project not in best]:
        raise OtherPlatformError(
            f"the script's wheels are for another system or Python than this one, "
            f"{sysconfig.get_platform()} with Python {sysconfig.get_python_version()}: "
            f"{some(unfit, 3)}. Run it on one that they fit"
        )
    return [best[project] for project in sorted(best)]


class Libraries:
    """A virtual environment with some wheels and nothing else, so that child processes share it."""

    def __init__(self, root: Path, wheels: Sequence[Wheel]) -> None:
        chosen = _for_this_machine(wheels)
        EnvBuilder(symlinks=os.name != "nt").create(root)
        paths = sysconfig.get_paths("venv", dict.fromkeys(("base", "platbase"), str(root)))
        self.programs, self._packages = Path(paths["scripts"]), Path(paths["purelib"])
        self.python = str(self.programs / ("python.exe" if os.name == "nt" else "python"))
        # Where each part of a wheel's .data folder goes. Its headers are for compilers.
        self._places = {"purelib": self._packages, "platlib": self._packages}
        self._places |= {"scripts": self.programs, "data": root}
        for wheel in chosen:
            with _blaming(wheel.path):
                self._unpack(wheel)
        with _blaming("a wheel's entry_points.txt"):
            self._add_entry_points()

    def _unpack(self, wheel: Wheel) -> None:
        for member in wheel.members:
            parts = member.filename.split("/")
            place: Path | None = self._packages
            if parts[0].endswith(".data") and len(parts) > 2:
                place, parts = self._places.get(parts[1]), parts[2:]
            # Python would run compiled code in place of the source that a reviewer reads.
            if place is None or "__pycache__" in parts:
                continue
            content, is_script = wheel.read(member), place == self.programs
            if is_script and content.startswith(b"#!python"):
                content = b"#!%s\n%s" % (os.fsencode(self.python), content.partition(b"\n")[2])
            is_program = is_script or bool(member.external_attr >> 16 & 0o100)
            _write(place.joinpath(*parts), content, is_program)

    def _add_entry_points(self) -> None:
        """Write the programs that pip would, or PATH would lead to the reader's own."""
        installed = sorted(distributions(path=[str(self._packages)]), key=lambda each: each.name)
        for distribution in installed:
            for entry in distribution.entry_points.select(group="console_scripts"):
                if not is_safe_relative(entry.name) or "/" in entry.name:
                    raise ValueError(entry.name)
                text = _ENTRY_POINT.format(python=self.python, name=entry.name, value=entry.value)
                _write(self.programs / entry.name, text.encode(), is_program=True)


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except (FileExistsError, NotADirectoryError, IsADirectoryError, ValueError, TypeError):
        raise InputError(f"{name} is malformed, or names a file as a folder. {_AGAIN}") from None


def _write(path: Path, content: bytes, is_program: bool) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    # The later of two wheels wins, as with pip. Never write through: `python` is a link.
    path.unlink(missing_ok=True)
    with path.open("xb") as file:
        file.write(content)
    if is_program:
        path.chmod(0o700)
