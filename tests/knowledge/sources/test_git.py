import asyncio
import base64
import os
import shutil
import subprocess

import pytest
from aiohttp import web

from knowledge.config import GitDocs
from knowledge.errors import SourceUnavailable
from knowledge.sources.git import GitSource
from tests.fakes.loopback import LoopbackServer

PASSWORD = "s3cr@t/pw"


class Repository:
    def __init__(self, path):
        self.path = path
        path.mkdir()
        self.git("init", "--initial-branch=trunk")

    def git(self, *arguments):
        author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        command = ["git", *author, "-C", self.path, *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

    def commit(self, files):
        for name, text in files.items():
            (self.path / name).parent.mkdir(exist_ok=True)
            (self.path / name).write_text(text)
        self.git("add", "-A")
        self.git("commit", "-m", "Edit")
        return self.git("rev-parse", "HEAD")


class GitHost(LoopbackServer):
    """git's own HTTP backend, behind a password."""

    def __init__(self, root):
        self.root, self.password, self.hangs = root, PASSWORD, False

    def add_routes(self, app):
        app.router.add_route("*", "/{path:.*}", self.serve)

    async def serve(self, request):
        if self.hangs:
            await asyncio.sleep(30)
        expected = base64.b64encode(f"bot:{self.password}".encode()).decode()
        if request.headers.get("Authorization") != f"Basic {expected}":
            return web.Response(status=401, headers={"WWW-Authenticate": 'Basic realm="git"'})
        variables = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "PATH_INFO": request.path,
            "QUERY_STRING": request.query_string,
            "REQUEST_METHOD": request.method,
            "CONTENT_TYPE": request.content_type,
        }
        backend = await asyncio.create_subprocess_exec(
            "git", "http-backend", env=variables, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        head, _, body = (await backend.communicate(await request.read()))[0].partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return web.Response(body=body, headers=headers)


@pytest.fixture
def origin(tmp_path):
    repository = Repository(tmp_path / "origin")
    repository.commit({"docs/a.md": "One", "docs/b.md": "Two", "README.md": "Top"})
    return repository


@pytest.fixture
def pull(tmp_path, origin):
    def source(url=str(origin.path), branch="", folder="docs", **options):
        return GitSource(GitDocs(url, branch, folder), tmp_path / "checkout", **options)

    return source


def test_each_scan_pulls(origin, pull):
    source = pull()
    before = source.scan()
    assert list(before.stamps) == ["a.md", "b.md"]
    assert source.scan() == before
    (origin.path / "docs/b.md").unlink()
    commit = origin.commit({"docs/c.md": "Three"})
    after = source.scan()
    assert (after.commit, list(after.stamps)) == (commit, ["a.md", "c.md"])
    assert after.stamps["a.md"] == before.stamps["a.md"] == source.stamp("a.md")
    assert source.read("c.md").sections[0].text == "Three"


def test_another_branch_tag_or_url(tmp_path, origin, pull):
    first = pull().scan().commit
    origin.git("tag", "-a", "v1", "-m", "One")
    origin.git("switch", "-c", "next")
    commit = origin.commit({"docs/c.md": "Three"})
    assert pull(branch="next").scan().commit == commit
    assert pull(branch="v1").scan().commit == first
    other = Repository(tmp_path / "other")
    other.commit({"docs/z.md": "Other"})
    assert list(pull(str(other.path)).scan().stamps) == ["z.md"]


def test_a_failed_pull_keeps_the_last_good_docs(origin, pull):
    before = pull().scan()
    shutil.rmtree(origin.path)
    after = pull().scan()
    assert (after.stamps, after.commit) == (before.stamps, before.commit)
    assert before.commit[:12] in after.warnings[0]


@pytest.mark.parametrize("wrong", [{"branch": "nope"}, {"folder": "nope"}, {"folder": "../.."}])
def test_wrong_settings_are_named(pull, wrong):
    with pytest.raises(SourceUnavailable, match=next(iter(wrong.values()))):
        pull(**wrong).scan()


@pytest.mark.parametrize("damaged", ["index.lock", "shallow.lock", "HEAD", "index"])
def test_what_a_killed_git_left_is_healed(tmp_path, origin, pull, damaged):
    pull().scan()
    (tmp_path / "checkout/repository" / damaged).write_text("")
    (tmp_path / "checkout/tree/docs/a.md").unlink()
    (tmp_path / "checkout/tree/docs/stray.md").write_text("Stray")
    commit = origin.commit({"docs/b.md": "New"})
    listing = pull().scan()
    assert (listing.commit, list(listing.stamps), listing.warnings) == (
        commit,
        ["a.md", "b.md"],
        (),
    )


@pytest.mark.parametrize("typed", ["s3cr@t%2Fpw", "s3cr%40t%2Fpw"])
def test_a_password_is_used_but_never_shown_or_stored(tmp_path, origin, pull, typed):
    origin.commit({"docs/c.md": "Three"})
    with GitHost(tmp_path) as host:
        source = pull(host.url.replace("//", f"//bot:{typed}@") + "/origin")
        assert source.scan().commit == origin.git("rev-parse", "HEAD")
        host.password = "rotated"
        (warning,) = source.scan().warnings
    assert "Authentication failed" in warning
    assert "s3cr" not in warning
    files = [file for file in (tmp_path / "checkout").rglob("*") if file.is_file()]
    assert not any(b"s3cr" in file.read_bytes() for file in files)
    assert (
        origin.git(f"--git-dir={tmp_path}/checkout/repository", "rev-list", "--count", "HEAD")
        == "1"
    )


def test_a_url_that_could_be_read_two_ways_is_refused(pull):
    with pytest.raises(SourceUnavailable, match="%2F") as refusal:
        pull("http://bot:s3cr@127.0.0.1:1/pw@127.0.0.1:1/origin").scan()
    assert "s3cr" not in str(refusal.value)


def test_git_neither_asks_nor_waits_for_ever(tmp_path, pull):
    with GitHost(tmp_path) as host:
        with pytest.raises(SourceUnavailable, match="prompts disabled"):
            pull(f"{host.url}/origin").scan()
        host.hangs = True
        with pytest.raises(SourceUnavailable, match="did not finish"):
            pull(f"{host.url}/origin", timeout=0.5).scan()
