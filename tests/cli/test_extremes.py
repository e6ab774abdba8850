"""Numbers and names far past any use, and files that cannot be written."""

import pytest

from idkmesh_ledger import InputError, UnavailableError, cosign, export, prove, report
from idkmesh_ledger.readers.settings import parse_settings
from idkmesh_ledger.readers.tables.file import TableFile
from idkmesh_ledger.readers.tables.formats import read_table


@pytest.mark.parametrize("command", ["show", "prove"])
@pytest.mark.parametrize("digits", [18, 19, 20, 100, 5000])
def test_a_huge_number_names_no_entry(lab, command, digits):
    detail = lab.refused(command, "9" * digits, exit_code=2)["detail"]
    assert ("entry" in detail, len(detail) < 300) == (True, True)


def test_zeros_before_a_number_do_not_count(lab):
    assert lab.ok("show", "0" * 5000) == lab.ok("show", "0")


@pytest.mark.parametrize("number", [2**63, 10**5000, -(10**5000)], ids=range(3))
def test_the_library_refuses_a_huge_number(lab, number):
    with lab.open() as ledger:
        for call in (
            ledger.show,
            lambda n: ledger.log(last=n),
            lambda n: prove(n, place=lab.place),
        ):
            with pytest.raises(InputError, match="whole number"):
                call(number)


@pytest.mark.parametrize("form", ["{} = 1", "[{}]", "[[ {} ]]", "x = {{ y = 1, {} = 1 }}"])
@pytest.mark.parametrize("part", ["a", ' "a\\"." ', "'.'"])
def test_a_long_dotted_key_is_refused_before_it_is_parsed(form, part):
    def settings(parts):
        return parse_settings(f"\n{form.format('.'.join([part] * parts))}".encode(), "c.toml")

    assert settings(10)
    with pytest.raises(InputError, match=r"c\.toml, line 2: a name has over 64 parts"):
        settings(20_000)


@pytest.mark.parametrize("blank", ["", " ", ",", '"",""'])
def test_rows_keep_their_lines_across_blank_ones(blank):
    text = 'id,answer\nq1,"a\nb"\n' + f"{blank}\n" * 1000 + "q2,c\n"
    table = read_table(TableFile(text.encode(), "t.csv"), ["id"])
    assert [(row["id"], place) for place, row in table] == [("q1", "line 2"), ("q2", "line 1004")]


@pytest.mark.parametrize(
    "command",
    [
        "report -o blocked/out.html",
        "report -o blocked/out.md",
        "prove 0 -o blocked/out",
        "export blocked/out.zip",
        "anchor --request blocked/out.tsq",
        "key new blocked/out",
    ],
)
def test_a_file_that_cannot_be_written_exits_3(lab, command):
    lab.write("blocked", "a file, where a folder is needed")
    assert "cannot write" in lab.refused(*command.split(), exit_code=3)["detail"]


@pytest.mark.parametrize(
    ("write", "ending"),
    [(report, ".html"), (export, ".zip"), (lambda file, place: cosign(place, file), "")],
)
def test_a_name_too_long_for_a_file_is_an_error_of_ours(lab, write, ending):
    with pytest.raises(UnavailableError, match="cannot write"):
        write(lab.folder / f"{'x' * 300}{ending}", lab.place)
