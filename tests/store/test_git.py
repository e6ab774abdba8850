"""A branch of a real repository as a place. test_contract.py has what every store promises."""

import os
import shutil
import sys

import pytest

import idkmesh_ledger
from idkmesh_ledger import InputError, RefusedError
from idkmesh_ledger.store import git_branch
from idkmesh_ledger.store.places import open_store
from support.git_remote import FaultyGit, Remote, git, git_host
from support.lab import Lab, files_of, rows
from support.web import loopback_tls, serve

pytestmark = [
    pytest.mark.interop,
    pytest.mark.skipif(sys.platform == "win32", reason="the hooks are shell scripts"),
]

PASSWORD = "s3cr3t/Zq9-t0k3n"


@pytest.fixture
def remote(tmp_path, monkeypatch):
    monkeypatch.setattr(git_branch, "RETRY_PAUSES", (0,))
    return Remote(tmp_path / "host" / "lab's repo.git")


@pytest.fixture
def team(remote, tmp_path, monkeypatch):
    """A lab whose ledger is on the remote."""
    monkeypatch.setenv("IDKMESH_LEDGER", remote.place)
    lab = Lab(tmp_path / "lab", init=False)
    lab.ok("init")
    return lab


def forget(home):
    shutil.rmtree(home / ".cache")


def test_a_whole_experiment_is_on_the_branch_and_a_plain_checkout_verifies(team, remote, tmp_path):
    assert team.conclude()["verdict"] == "PASS"
    checkout = remote.checkout(tmp_path / "checkout")
    result = team.ok("verify-chain", checkout, "--against", remote.place)
    assert (result["cohorts"][0]["verdict"], result["cohorts"][0]["order"]) == (
        "PASS",
        "chain-order",
    )
    assert remote.git("for-each-ref", "--format=%(refname)") == "refs/heads/ledger"
    assert not team.place.exists()


def test_a_commit_is_one_push_and_so_is_a_clone_and_none_is_forced(team, tmp_path, monkeypatch):
    watch = FaultyGit(tmp_path / "bin", monkeypatch)
    team.freeze()
    assert len(watch.pushes) == 2  # the entries with their objects, and the checkpoint
    other = Remote(tmp_path / "other.git")
    team.ok("clone", os.environ["IDKMESH_LEDGER"], other.place)
    assert len(watch.pushes) == 2 + 3  # the two files that git needs, and all else
    assert not any(word[0] == "+" or "force" in word for p in watch.pushes for word in p.split())
    assert team.ok("verify-chain", other.place)["head"] == team.ok("status")["head"]


def test_an_open_ledger_sees_what_another_machine_pushed(team, tmp_path, monkeypatch):
    team.freeze()
    with idkmesh_ledger.Ledger() as first:
        first.record("quiz", rows("A"))
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "elsewhere"))
        team.record(rows("B"))
        assert first.status()["cohorts"][0]["missing"] == 0
        assert first.verdict("quiz").verdict == "FAIL"
    assert team.findings() == []


def test_a_push_that_is_rejected_while_the_head_stays_could_not_tell(team, remote):
    head = remote.head
    hook = remote.hook("pre-receive", "echo this branch is protected >&2; exit 1")
    finding = team.refused("freeze", team.cohort_file(), exit_code=3)
    assert "this branch is protected" in finding["detail"]
    assert remote.head == head
    hook.unlink()
    team.freeze()


@pytest.mark.parametrize("loss", ["rewound", "deleted"])
def test_a_head_that_does_not_extend_the_last_one_seen_is_a_fork(team, remote, home, loss):
    earlier = remote.head
    team.freeze()
    later = remote.head
    with idkmesh_ledger.Ledger() as ledger:
        ledger.status()
        change = (
            ["refs/heads/ledger", earlier] if loss == "rewound" else ["-d", "refs/heads/ledger"]
        )
        remote.git("update-ref", *change)
        with pytest.raises(RefusedError, match=f"fork: .*{later}"):
            ledger.append_disclosure("quiz", "late")
    for command in (["status"], ["verify-chain"], ["init"], ["export", "x.zip"]):
        assert team.refused(*command)["code"] == "fork"
    remote.git("update-ref", "refs/heads/ledger", later)
    assert team.findings() == []


def test_an_ordinary_commit_that_drops_entries_is_a_fork_on_any_machine(
    team, remote, home, tmp_path
):
    team.freeze()
    before = remote.head
    team.record(rows("A"))
    checkout = remote.checkout(tmp_path / "checkout")
    git(checkout, "revert", "--no-commit", f"{before}..")
    git(checkout, "commit", "-m", "Tidy up")
    git(checkout, "push")
    assert team.ok("verify-chain", checkout)["ok"]  # the files alone show nothing
    assert team.findings() == [("fork", None)]
    forget(home)
    assert "log/000000000/" in team.refused("status")["detail"]

    git(checkout, "revert", "--no-edit", "HEAD")
    (checkout / "README.md").write_text("Our ledger")
    git(checkout, "add", "README.md")
    git(checkout, "commit", "-m", "Say what this is")
    git(checkout, "push")
    assert team.claim()["outcomes"] == 4


def test_so_is_a_merge_that_leaves_them_on_its_second_parent(team, remote, home, tmp_path):
    team.freeze()
    before = remote.head
    team.record(rows("A"))
    whole, checkout = remote.head, remote.checkout(tmp_path / "checkout")
    git(checkout, "reset", "--hard", before)
    git(checkout, "commit", "--allow-empty", "-m", "Work on an old checkout")
    git(checkout, "merge", "-s", "ours", "-m", "Merge", whole)
    git(checkout, "push")  # which is no forced push
    assert team.findings() == [("fork", None)]
    forget(home)
    assert team.findings() == [("fork", None)]

    git(checkout, "checkout", whole, "--", ".")
    git(checkout, "commit", "-m", "Put them back")
    git(checkout, "push")
    assert team.claim()["outcomes"] == 4


def test_a_symlink_in_place_of_a_file_is_damage(team, remote, tmp_path):
    checkout = remote.checkout(tmp_path / "checkout")
    (checkout / "checkpoint").unlink()
    (checkout / "checkpoint").symlink_to(".gitignore")
    git(checkout, "commit", "-am", "Link")
    git(checkout, "push")
    assert team.findings() == [("malformed", None)]


def test_a_branch_with_other_files_takes_no_ledger(remote, lab, tmp_path):
    lab.write("code/main.py", "pass")
    for words in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "Code"]):
        git(lab.folder / "code", *words)
    git(lab.folder / "code", "push", remote.folder, "main")
    before, place = files_of(remote.folder), remote.place.replace("#ledger", "#main")
    for command in (["init", "--ledger", place], ["clone", lab.place, place]):
        assert "holds other files" in lab.refused(*command, exit_code=2)["detail"]
    assert files_of(remote.folder) == before


def test_a_branch_that_is_checked_out_keeps_its_work_tree(team, remote, home, tmp_path):
    checkout = remote.checkout(tmp_path / "checkout")
    (home / ".gitconfig").write_text("[receive]\ndenyCurrentBranch = updateInstead\n")
    place = f"git+{checkout.as_uri()}#ledger"
    team.refused("freeze", team.cohort_file(), "--ledger", place, exit_code=3)
    assert (git(checkout, "status", "--short"), git(checkout, "rev-parse", "@")) == (
        "",
        remote.head,
    )


def test_no_setting_or_variable_of_git_changes_a_byte(remote, home, tmp_path, monkeypatch):
    hooks, lab = home / "hooks", Lab(tmp_path / "work", init=False)
    hooks.mkdir()
    for name in ("pre-push", "pre-commit", "commit-msg", "post-checkout", "pre-auto-gc"):
        (hooks / name).write_text("#!/bin/sh\nexit 1\n")
        (hooks / name).chmod(0o755)
    (home / "attributes").write_text("* text eol=crlf filter=lfs\n")
    (home / "ignored").write_text("*\n")
    (home / ".gitconfig").write_text(
        f"[core]\nautocrlf = true\nhooksPath = {hooks}\nattributesFile = {home}/attributes\n"
        f"excludesFile = {home}/ignored\nquotePath = true\nabbrev = 4\nignoreCase = true\n"
        '[filter "lfs"]\nclean = false\nsmudge = false\nrequired = true\n'
        "[commit]\ngpgSign = true\n[gpg]\nprogram = false\n[user]\nuseConfigOnly = true\n"
        "[push]\ngpgSign = true\nfollowTags = true\npushOption = x\ndefault = matching\n"
        "[fetch]\nprune = true\npruneTags = true\n[safe]\nbareRepository = explicit\n"
        "[init]\ndefaultObjectFormat = sha256\n[diff]\nrenames = copies\n[color]\nui = always\n"
    )
    git(lab.folder, "init")
    repository = files_of(lab.folder / ".git")
    for name in ("DIR", "WORK_TREE", "INDEX_FILE", "OBJECT_DIRECTORY", "QUARANTINE_PATH"):
        monkeypatch.setenv(f"GIT_{name}", str(lab.folder / ".git"))
    monkeypatch.setenv("GIT_NAMESPACE", "other")
    monkeypatch.setenv("IDKMESH_LEDGER", remote.place)
    lab.ok("init")
    lab.conclude()
    forget(home)
    assert lab.claim()["verdict"] == "PASS"
    assert lab.ok("verify-chain", remote.checkout(tmp_path / "checkout"))["warnings"] == []
    assert files_of(lab.folder / ".git") == repository


@pytest.mark.parametrize(
    "place",
    [
        "git+ext::sh -c true#ledger",
        "git+ext::true://x/y#ledger",
        "git+--upload-pack=true#ledger",
        "git+ssh://-oProxyCommand=true/x#ledger",
        "git+ssh://-l@127.0.0.1/x#ledger",
        "git+ssh://me:secret@127.0.0.1/x#ledger",
        "git+git@127.0.0.1:x.git#ledger",
        "git@127.0.0.1:x.git#ledger",
        "git@127.0.0.1:team/x.git",
        "https://me:secret@127.0.0.1/x.git#ledger",
        "git+http://me:secret@127.0.0.1/x#ledger",
        "git+https://me:secret/x@127.0.0.1/x#ledger",
        "git+https://me:12/secret@127.0.0.1/x#ledger",
        "git+https://me:secret#x@127.0.0.1/x#ledger",
        "git+https://me:secret%0Ahost=x@127.0.0.1/x#ledger",
        "git+https://127.0.0.1/x?token=secret#ledger",
        "git+https://me:secret@127.0.0.1/x",
        "git+file://relative#ledger",
        " git+https://me:secret@127.0.0.1/x#ledger",
        "'git+https://me:secret@127.0.0.1/x#ledger'",
        "IDKMESH_LEDGER=git+https://me:secret@127.0.0.1/x#ledger",
        *(f"git+file:///x#{branch}" for branch in ("", "-f", "+a", "a:b", "a*", "a..b", "a.lock")),
    ],
)
def test_an_unsafe_address_is_refused_and_not_repeated(place, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")  # so that no git could be started
    monkeypatch.setattr("socket.getaddrinfo", lambda *_, **__: pytest.fail("it tried to connect"))
    lab = Lab(tmp_path / "lab", init=False)
    assert "secret" not in lab.refused("init", "--ledger", place, exit_code=2)["detail"]
    assert os.listdir(lab.folder) == []
    with pytest.raises(InputError):
        open_store(place)


def test_without_git_or_a_repository_nothing_can_be_told(remote, tmp_path, monkeypatch):
    lab, absent = Lab(tmp_path, init=False), f"git+{tmp_path.as_uri()}/absent#ledger"
    assert "absent" in lab.refused("verify-chain", absent, exit_code=3)["detail"]
    monkeypatch.setenv("PATH", "")
    assert "Install git" in lab.refused("verify-chain", remote.place, exit_code=3)["detail"]


def test_a_mistyped_branch_is_no_failed_ledger(team, remote):
    for command in ("verify-chain", "status"):
        found = team.refused(command, "--ledger", f"{remote.place}s", exit_code=3)
        assert "no such branch" in found["detail"]
    assert team.findings() == []


def test_a_shallow_clone_is_named_as_the_cause(team, remote, tmp_path):
    team.freeze()
    shallow = tmp_path / "shallow"
    git(tmp_path, "clone", "--depth", 1, "--branch", "ledger", remote.folder.as_uri(), shallow)
    place = f"git+{shallow.as_uri()}#ledger"
    assert "--unshallow" in team.refused("verify-chain", place, exit_code=3)["detail"]
    git(shallow, "fetch", "--unshallow")
    assert team.ok("verify-chain", place)["head"] == team.ok("status")["head"]


def test_ssh_goes_through_the_users_own_command(remote, tmp_path, monkeypatch):
    stand_in = tmp_path / "ssh"  # runs the remote command here
    stand_in.write_text('#!/bin/sh\nfor last; do :; done\nexec sh -c "$last"\n')
    stand_in.chmod(0o755)
    monkeypatch.setenv("GIT_SSH_COMMAND", str(stand_in))
    place = remote.place.replace("file://", "ssh://git@127.0.0.1")
    head = idkmesh_ledger.init(place).head
    assert idkmesh_ledger.verify_chain(remote.place).head == head


def test_a_login_reaches_the_host_and_nothing_else(tmp_path, home, monkeypatch):
    remote, lab = Remote(tmp_path / "host" / "repo.git"), Lab(tmp_path / "lab", init=False)
    (home / ".gitconfig").write_text("[credential]\nhelper = store\n")
    monkeypatch.setenv("GIT_SSL_CAINFO", str(tmp_path / "server.pem"))
    monkeypatch.setenv("GIT_TRACE_CURL", str(home / "trace"))
    watch = FaultyGit(tmp_path / "bin", monkeypatch)
    handler = git_host(remote.folder.parent, f"ci:{PASSWORD}")
    with serve(handler, loopback_tls(tmp_path / "server.pem")) as url:
        login = "ci:" + PASSWORD.replace("/", "%2F")
        place = "git+" + url.replace("://", f"://{login}@") + "/repo.git#ledger"
        monkeypatch.setenv("IDKMESH_LEDGER", place)
        show = "import os, sys; open('seen', 'w').write(repr(os.environ))"
        said = [
            lab.cli("init", "--ledger", place),
            lab.cli("freeze", lab.cohort_file(), "--ledger", place),
            lab.cli("run", "quiz", "--", sys.executable, "-c", show, place),
            lab.cli("report", "-o", "report.html", "--ledger", place),
            lab.cli("clone", place, "copy"),
            lab.cli("clone", "copy", place, "--json"),
        ]
        assert [done.code for done in said] == [0] * 6, said
        said += [
            lab.cli("verify-chain", place, "--ledger", "copy"),
            lab.cli("log", place, place),
            lab.cli("init"),
            lab.cli("status", "--ledger", place.replace("repo", "absent")),
            lab.cli("status", "--ledger", place.replace("ci:", "other:")),
            lab.cli("status", "--ledger", place.replace("ci:", "")),
        ]
        assert [done.code for done in said[6:]] == [2, 2, 2, 3, 3, 3], said
        with idkmesh_ledger.Ledger(place) as ledger:
            assert ledger.place == f"git+{url}/repo.git#ledger"
    written = [*files_of(lab.folder).items(), *files_of(home).items()]
    assert [name for name, content in written if b"s3cr3t" in content] == []
    assert "s3cr3t" not in f"{said}{watch.pushes}"
