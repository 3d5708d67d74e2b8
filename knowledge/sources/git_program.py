"""Runs `git` unattended, with a URL's credentials off its command line and out of its files."""

import os
import re
import signal
import subprocess
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

_WITH_CREDENTIALS = re.compile(r"(https?://)([^/]*)@([^/]*)(.*)", re.IGNORECASE)
_AMBIGUOUS = re.compile(r"[a-z+]+://[^/]+/.*@", re.IGNORECASE)
_ANY_USER = re.compile(r"(?<=://)\S*@")
_CREDENTIALS = (
    '!f() { printf \'username=%s\\npassword=%s\\n\' "$DOCS_GIT_USER" "$DOCS_GIT_PASSWORD"; }; f'
)
# Set when we are run from a git hook, and then they name somebody else's repository.
_FOREIGN = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_NAMESPACE"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH"),
)
_UNATTENDED = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
    "GIT_LFS_SKIP_SMUDGE": "1",
    "LC_ALL": "C",
}
_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "core.logAllRefUpdates=false",
    "core.fsmonitor=false",
    "gc.autoDetach=false",
    "maintenance.autoDetach=false",
    "gc.pruneExpire=now",
    "http.lowSpeedLimit=1",
    "http.lowSpeedTime=30",
)


class GitFailed(Exception):
    """Its text holds no credential."""


class GitProgram:
    def __init__(self, url: str, repository: Path, tree: Path, timeout: float) -> None:
        self._timeout = timeout
        self._options = [f"--git-dir={repository}", f"--work-tree={tree}"]
        self._variables = dict(_UNATTENDED)
        settings = list(_SETTINGS)
        url = url.strip()
        self._is_ambiguous = bool(_AMBIGUOUS.match(url))
        self._secrets = [url.partition("?")[2]]
        if parts := _WITH_CREDENTIALS.fullmatch(url):
            scheme, credentials, host, path = parts.groups()
            user, _, password = map(unquote, credentials.partition(":"))
            url = scheme + host + path
            self._secrets += [credentials, password or user]
            self._variables |= {"DOCS_GIT_USER": user, "DOCS_GIT_PASSWORD": password}
            # The empty value turns off other helpers, which would store the password.
            settings += ["credential.helper=", f"credential.{scheme}{host}.helper={_CREDENTIALS}"]
        elif password_at := re.search(r":(?!//)([^:]*)@", url):
            self._secrets.append(password_at[1])
        self._variables["DOCS_GIT_URL"] = url
        self._options.append("--config-env=remote.docs.url=DOCS_GIT_URL")
        self._options += [word for setting in settings for word in ("-c", setting)]

    def run(self, *arguments: str) -> str:
        """The remote is named `docs`. Raises `GitFailed`."""
        if self._is_ambiguous:
            # Part of a password would be taken for the host.
            raise GitFailed(
                "its URL has an @ after a /; write a / in a password as %2F, an @ in a path as %40"
            )
        # The environment is passed on for git's own sake: its PATH, proxy and SSH agent.
        inherited = {
            name: value
            for name, value in os.environ.items()
            if name not in _FOREIGN and not name.startswith(("GIT_TRACE", "GIT_CURL_VERBOSE"))
        }
        try:
            process = subprocess.Popen(
                ["git", *self._options, *arguments],
                env=inherited | self._variables,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                encoding="utf-8",
                errors="replace",
                start_new_session=True,  # Without a terminal, ssh can't ask either.
            )
        except OSError as error:
            raise GitFailed(
                f"the git program can't be run ({error.strerror}); install it"
            ) from None
        with process:
            try:
                output, complaint = process.communicate(timeout=self._timeout)
            except subprocess.TimeoutExpired:
                raise GitFailed(f"git did not finish within {self._timeout:g} seconds") from None
            finally:
                if process.returncode is None:
                    with suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGKILL)
        if process.returncode:
            raise GitFailed(self._without_secrets(complaint) or "git gave no reason")
        return output.strip()

    def _without_secrets(self, complaint: str) -> str:
        for secret in filter(None, self._secrets):
            complaint = complaint.replace(secret, "***")
        return " ".join(_ANY_USER.sub("", complaint).split())[:400].rstrip(".")
