"""The pages in a git repository. It is pulled with dulwich, so no `git` program is needed."""

import os
import re
import shutil
import stat
import subprocess
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from urllib.request import getproxies

import urllib3
from dulwich.client import (
    GitClient,
    HTTPUnauthorized,
    default_urllib3_manager,
    get_transport_and_path,
)
from dulwich.config import StackedConfig
from dulwich.errors import NotGitRepository
from dulwich.object_store import iter_tree_contents, peel_sha
from dulwich.objects import Commit, ObjectID
from dulwich.refs import Ref
from dulwich.repo import Repo
from filelock import FileLock

from knowledge.config import SourceConfig, may_hold_token
from knowledge.errors import SignInNeeded, SourceUnavailable
from knowledge.http_clients import proxy_for
from knowledge.pages import Listing
from knowledge.sources.folder import FolderSource
from knowledge.sources.kinds import Fetch

SILENT_SECONDS = 30.0
MOST_PACKS = 50
"""Each pull adds one. Then the repository is fetched anew, which drops the old commits."""

_PULLED = Ref(b"refs/heads/deskhand")
_WITH_CREDENTIALS = re.compile(r"(https?://)([^/]*)@(.*)", re.IGNORECASE)
_AMBIGUOUS = re.compile(r"[a-z+]+://[^/]+/.*@", re.IGNORECASE)
_OVER_SSH = re.compile(r"[a-z+]*ssh[a-z+]*://|[^/\\:]{2,}:(?!//)", re.IGNORECASE)
_UNATTENDED_SSH = " -o BatchMode=yes -o ConnectTimeout=30 -o ServerAliveInterval=10"


@dataclass(frozen=True)
class Options:
    branch: str = ""
    folder: str = ""

    def signs_in(self, location: str) -> bool:
        return bool(_OVER_SSH.match(location.strip())) or may_hold_token(location)


class GitSource(FolderSource):
    seconds = 0.0

    def __init__(self, config: SourceConfig, checkout: Path) -> None:
        """`checkout` is a folder for this source alone."""
        self._url = config.location.strip()
        self._options = options = Options(**config.options)
        self._has_audience = config.has_audience
        self._repository = checkout.absolute() / "repository"
        self._tree = checkout.absolute() / "tree"
        self._commit = checkout / "commit"
        self._checking_out = FileLock(checkout / "tree.lock")
        super().__init__(self._tree / options.folder.replace("\\", "/").strip("/"), self._tree)

    def fetch(self, call: Fetch) -> None:
        if _AMBIGUOUS.match(self._url):  # Part of a password would be taken for the host.
            raise _unavailable(
                "its URL has an @ after a /; write a / in a password as %2F, an @ in a path as %40"
            )
        try:
            self._pull()
        except SourceUnavailable:
            raise
        except HTTPUnauthorized:
            raise _unavailable("authentication failed; check the token in its URL") from None
        except NotGitRepository:
            raise _unavailable("there is no repository at its URL") from None
        except Exception as error:  # noqa: BLE001 - each of dulwich's transports has its own
            raise _unavailable(self._without_secrets(str(error) or repr(error))) from None

    def scan(self) -> Listing:
        with self._checking_out:  # Half a checkout may lack the file that ignores pages.
            if not self._commit.exists():
                raise SourceUnavailable("The last pull of the docs repository was cut short.")
            commit = self._commit.read_text(encoding="ascii")
            root = self._root.resolve()
            if not root.is_dir() or not root.is_relative_to(self._tree.resolve()):
                raise SourceUnavailable(
                    f"The docs repository has no folder {self._options.folder!r} "
                    f"at commit {commit[:12]}."
                )
            return replace(super().scan(), commit=commit)

    def _pull(self) -> None:
        url, user, password = self._url, None, None
        if parts := _WITH_CREDENTIALS.fullmatch(url):
            url = parts[1] + parts[3]
            user, _, password = map(unquote, parts[2].partition(":"))
        try:
            client, path = _client(url, user, password)
            wanted = self._wanted(client, path)
        except HTTPUnauthorized:
            if user or not (stored := _stored_login(url)):
                raise
            if not self._has_audience:
                raise SignInNeeded(
                    "The repository needs git's stored login, so say who may have it: give the "
                    "source channels, or public = true for everyone."
                ) from None
            client, path = _client(url, stored.get("username"), stored.get("password"))
            wanted = self._wanted(client, path)
        if self._is_at(wanted):
            return None
        if 0 < len(list(self._repository.glob("objects/pack/*.pack"))) < MOST_PACKS:
            with suppress(Exception):  # A killed pull may have left any kind of damage.
                return self._update(client, path, wanted)
        shutil.rmtree(self._repository, ignore_errors=True)
        self._repository.mkdir(parents=True)
        Repo.init_bare(self._repository).close()
        return self._update(client, path, wanted)

    def _is_at(self, commit: ObjectID) -> bool:
        return self._tree.is_dir() and self._commit.exists() and self._commit.read_bytes() == commit

    def _wanted(self, client: GitClient, path: str) -> ObjectID:
        name = self._options.branch.strip() or "HEAD"
        refs = client.get_refs(path.encode()).refs
        for full in (name, f"refs/tags/{name}", f"refs/heads/{name}"):
            if found := refs.get(Ref(full.encode())):
                return found
        if re.fullmatch(r"[0-9a-f]{40}", name):
            return ObjectID(name.encode())
        raise _unavailable(f"it has no branch or tag {name}")

    def _update(self, client: GitClient, path: str, wanted: ObjectID) -> None:
        with Repo(self._repository) as repository:
            if wanted not in repository.object_store:
                client.fetch(path, repository, lambda refs, depth=None: [wanted], depth=1)
            commit = peel_sha(repository.object_store, wanted)[1]
            assert isinstance(commit, Commit)
            repository.refs[_PULLED] = commit.id
            if self._is_at(commit.id):
                return
            with self._checking_out:
                self._commit.unlink(missing_ok=True)
                _check_out(repository, commit, self._tree)
                self._commit.write_bytes(commit.id)

    def _without_secrets(self, complaint: str) -> str:
        for secret in re.findall(r"(?<=\?).+|(?<=:)(?!//)[^:]+(?=@)", self._url):
            complaint = complaint.replace(secret, "***")
        return " ".join(re.sub(r"(?<=://)\S*@", "", complaint).split())[:400].rstrip(".")


open_source = GitSource


def _client(url: str, user: str | None, password: str | None) -> tuple[GitClient, str]:
    config = StackedConfig.default()
    ssh = "ssh"
    with suppress(KeyError):
        ssh = config.get(b"core", b"sshCommand").decode()
    pool: Any = partial(_pool, url)
    return get_transport_and_path(
        url,
        config,
        quiet=True,
        username=user,
        password=password,
        ssh_command=os.environ.get("GIT_SSH_COMMAND", ssh) + _UNATTENDED_SSH,
        pool_manager=default_urllib3_manager(
            config, pool, pool, base_url=url, timeout=SILENT_SECONDS
        ),  # type: ignore[arg-type]
        timeout=SILENT_SECONDS,
    )


def _pool(url: str, chosen: str = "", **options: Any) -> urllib3.PoolManager:
    """Connects as our other clients do. dulwich reads the proxy variables in lower case only, and
    for any scheme, so the proxy that it has `chosen` counts only if it is from git's settings."""
    options.pop("proxy_headers", None)
    proxy = proxy_for(url) if url.lower().startswith(("http://", "https://")) else None
    if not (proxy := proxy or (chosen if chosen not in getproxies().values() else "")):
        return urllib3.PoolManager(**options)
    login = urllib3.util.parse_url(proxy).auth
    headers = urllib3.make_headers(proxy_basic_auth=login and unquote(login))
    return urllib3.ProxyManager(proxy, proxy_headers=headers, **options)


def _stored_login(url: str) -> dict[str, str]:
    """From the credential helper of an installed git, if there is one."""
    unattended = {"GIT_TERMINAL_PROMPT": "0", "GIT_ASKPASS": "", "GCM_INTERACTIVE": "never"}
    try:
        reply = subprocess.check_output(
            ["git", "credential", "fill"],
            input=f"url={url}\n",
            env=os.environ | unattended,
            stderr=subprocess.DEVNULL,
            text=True,
            timeout=SILENT_SECONDS,
        )
    except (OSError, subprocess.SubprocessError):
        return {}
    return dict(line.partition("=")[::2] for line in reply.splitlines())


def _check_out(repository: Repo, commit: Commit, tree: Path) -> None:
    """Unchanged files are not touched. Links are made last, so nothing is written through one."""
    files, links = {}, {}
    for name, mode, blob in iter_tree_contents(repository.object_store, commit.tree):
        path = tree / os.fsdecode(name or b"")
        is_inside = path.is_relative_to(tree) and ".." not in path.parts[len(tree.parts) :]
        if blob and mode and is_inside:
            if stat.S_ISREG(mode):
                files[path] = blob
            elif stat.S_ISLNK(mode):
                links[path] = os.fsdecode(repository[blob].as_raw_string())
    tree.mkdir(exist_ok=True)
    for folder, folders, names in os.walk(tree, topdown=False):
        for path in (Path(folder, name) for name in (*names, *folders)):
            if path.is_symlink() or (path.is_file() and path not in files):
                path.unlink()
            elif path.is_dir() and not any(path.iterdir()):
                path.rmdir()
    for path, blob in files.items():
        content = repository[blob].as_raw_string()
        if not path.exists() or path.read_bytes() != content:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    for path, target in links.items():
        with suppress(OSError):  # Windows lets few users make links.
            if not any(parent in links for parent in path.parents):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.symlink_to(target)


def _unavailable(cause: str) -> SourceUnavailable:
    return SourceUnavailable(f"The docs repository can't be pulled: {cause}.")
