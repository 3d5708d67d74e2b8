"""Checks that commands and paths are from a source, fitted to the asker, or read-only."""

import re
from collections.abc import Iterator
from functools import lru_cache

from agent.checks.grounds import Grounds, Objection
from agent.checks.links import CODE_SPAN, without_addresses
from knowledge.text.words import FENCED_CODE, STOP_WORDS, tokens

_SHELL_BLOCK = re.compile(r"\W+(?:(?:ba|z)?sh|shell|console|powershell|cmd|bat|terminal)\b")
# Known by its form wherever it stands: root's prefix, an installer, a download or a deletion.
_EVIDENT = re.compile(
    r"\bsudo (?!(?:can|and|or|to|it|the|will|\w+s)\b)[\w-]+"
    r"|\b(?:pip3?|npm|yarn|brew|apt|apt-get|gem|cargo) (?:install|add) [\w@/-]+"
    r"|\b(?:rm|chmod|curl|wget) -\S+(?: [/~][\w/*-]*)?|\| ?(?:ba|z)?sh\b"
)
STANDARD_TOOL = "a standard tool that no source names"
# Standard tools, as far as they change nothing. Any other program might be the company's.
_LOOKS = re.compile(
    r"(?i)(?!.*(?:[>;`]|\$\())(?:ping|traceroute|tracert|mtr|nslookup|dig|host|telnet|netstat|ss|lsof"
    r"|ls|dir|cat|head|tail|less|grep|findstr|wc|stat|file|diff|sha256sum|df|du|free|ps|top|which"
    r"|where|whoami|id|uname|echo|pwd|ldd|glxinfo|jq|yamllint|Test-NetConnection|Test-Connection"
    r"|Test-Path|Resolve-DnsName|Get-(?:Date|Content|ChildItem|Process|Service|PSDrive|Volume)"
    r"|nc -v?z\w*|openssl s_client|git (?:status|log|diff|show)|docker (?:ps|logs|inspect)"
    r"|kubectl (?:get|describe|logs)|systemctl status|pip3? (?:list|show|check)|npm ls|w32tm /query"
    r"|python3? -m json.tool|journalctl(?!.* --(?:vacuum|rotate))|sort(?= -[hnr]+$)"
    r"|find(?!.* -(?:delete|exec|ok|fprint|fls)))(?: .*)?"
    r"|(?:date|timedatectl|ipconfig|ifconfig|nvidia-smi|dxdiag)(?: (?:-u|status|/all))?"
    r"|curl(?: (?-i:-[sSvIiL]+|--head|--verbose|-x|--proxy|"
    r"-H (?:\"[^\"]*\"|'[^']*')|\"?https?://[^\s>;`(]+))+"
)
_STANDARD_PATH = re.compile(
    r"/etc/(?:hosts|resolv\.conf|os-release)|/dev/\w+|/var/log|~/\.(?:config|cache|bashrc)"
    r"|/path/to\b.*"
)
_SETTING = re.compile(r"(?m)^[ `]*([a-z]+(?:[_.-][a-z]+)+) *[=:] *[\w\"./-]+`?$")
_MENU = re.compile(r"\b([A-Z]\w+)\** [>›→] \**([A-Z]\w+)")
_VARIABLE = re.compile(r"\b(([A-Z]{3,})_[A-Z\d_]+)\b")
_SETTINGS_BLOCK = re.compile(r"\W{3}(?:ini|toml|conf|cfg|env|properties)?\n")
_PROGRAM_AND_ARGUMENT = re.compile(r"(?:\$ )?([a-z./][\w./-]*|[A-Z]\w+-[A-Z]\w+) +[\w./~\"'<$-]")
_TOLD_TO_RUN = re.compile(
    r"\b(?:[Rr]un|[Ee]xecute|[Tt]ype):? `?([a-z][\w-]*|[A-Z]\w+-[A-Z]\w+) [\w-]++(?<!ly)"
)
_COMMENT = re.compile(r"(?:^|\s)# .*")
_FLAG = re.compile(r"(?<![\w-])--[a-z][\w-]+")
_PLACEHOLDER = re.compile(r"<[\w -]+>|\{[\w-]+\}|\$\{?\w+\}?|(?i:your|my)[_-][\w-]+")
_PATH = re.compile(
    r"(?<![^\s`\"'(=*：，。])(?:~?(?:/[\w.*{}<>$%@+-]*[\w*}>%]){2,}|~/[\w.-]*\w"
    r"|[A-Z]:(?:\\+(?:[\w.%-]+ [\w ()]*?(?=\\)|[\w.*%-]*[\w*%]))+)",
    re.ASCII,
)


def command_objections(piece: str, reply: str, grounds: Grounds) -> Iterator[Objection]:
    standard = ""
    for command, is_to_run in _commands(piece, grounds):
        docs = _flat(f"{grounds.trusted}\n{grounds.background}")
        if not _holds(docs, command):
            is_own = not is_to_run and _holds(_flat(grounds.asked), command)
            if is_own or _is_fitted(command, docs, grounds.asked):
                yield Objection("a command that differs from the docs'", command)
            elif all(map(_LOOKS.fullmatch, re.split(r" ?(?:&&?|\|\|?) ?", command))):
                standard += f" {command}"
                yield Objection(STANDARD_TOOL, command)
            else:
                yield Objection("a command from nowhere", command, is_fault=True)
    names = _SETTING.findall(piece) if _SETTINGS_BLOCK.match(piece) else []
    for name, prefix in _VARIABLE.findall(piece):
        is_ours = f"{prefix}_" in grounds.trusted or prefix == grounds.company.upper()
        if is_ours and name not in _flat(grounds.everything):
            names.append(name)
    for name in (*_FLAG.findall(without_addresses(piece)), *names):
        if not _holds(_flat(grounds.everything), name) and name not in standard:
            yield Objection("an option from nowhere", name, is_fault=True)
    ours = {menu for menu, _ in _MENU.findall(grounds.trusted)}
    for menu, item in _MENU.findall(piece):
        if menu in ours and item not in grounds.mentioned:
            yield Objection("a menu from nowhere", f"{menu} > {item}", is_fault=True)
    yield from _path_objections(piece, reply, grounds)


def code(text: str) -> list[str]:
    """Returns each line of a code block, each code span, and commands written as prose."""
    lines = [line for block in FENCED_CODE.finditer(text) for line in block["code"].splitlines()]
    return [*lines, *CODE_SPAN.findall(FENCED_CODE.sub(" ", text)), *_EVIDENT.findall(text)]


def _commands(piece: str, grounds: Grounds) -> Iterator[tuple[str, bool]]:
    """Each with whether the customer is told to run it. Other languages' code is not among them."""
    piece, is_block = piece.replace("\\\n", " "), bool(FENCED_CODE.match(piece))
    is_shell, has_prompts = _SHELL_BLOCK.match(piece), "\n$ " in piece
    if is_block and not is_shell and re.match(r"\W{3}(?!text|txt)\w+\n", piece):
        yield from ((_flat(command), True) for command in _EVIDENT.findall(piece))
        return
    told = _TOLD_TO_RUN.findall(piece)
    programs = _programs(grounds.trusted)
    for line in (_flat(_COMMENT.sub("", line)) for line in code(piece)):
        program = found[1] if (found := _PROGRAM_AND_ARGUMENT.match(line)) else ""
        is_to_run = is_block or program in told
        if is_shell and has_prompts and not line.startswith("$ "):
            continue
        looks_it = program in {*programs, *told} or (program and re.search(r" --?[A-Za-z]", line))
        if line and (is_shell or looks_it or _EVIDENT.search(line)):
            yield line.removeprefix("$ "), is_to_run
    prose = CODE_SPAN.sub(" ", without_addresses(piece)) if not is_block else ""
    for program, word in re.findall(
        r"(?<![\w./-])(?=([A-Za-z][\w-]*) ([a-z-][\w-]*))", prose, re.ASCII
    ):
        # The docs write the product's name with a capital, and its command without.
        is_meant = program in told or f" {program.title()} " in grounds.trusted
        is_ours = program in told and program == grounds.company.lower()
        if program in told and program not in programs and _LOOKS.fullmatch(program):
            yield program, True
        elif (is_ours or (program in programs and is_meant)) and word not in STOP_WORDS:
            yield f"{program} {word}", True


@lru_cache(maxsize=16)
def _programs(docs: str) -> set[str]:
    return {
        found[1] for found in map(_PROGRAM_AND_ARGUMENT.match, code(docs)) if found
    } - STOP_WORDS


def _is_fitted(command: str, docs: str, asked: str) -> bool:
    """The docs' program, subcommand and options, with values that the docs or the asker gave."""
    # The asker's "90 days" is a command's `90d`.
    given = {*tokens(asked), *map("".join, re.findall(r"(\d+) ([a-z])", asked.lower()))}
    known = given | set(tokens(docs))
    for part in re.split(r" (?:&&?|\|\|?) |; ", command):
        program, *rest = part.split() or [""]
        # In `ionic <command> --help` the docs leave the subcommand open.
        is_open = program in ("cd", "mkdir") or f"{program} <" in docs
        is_subcommand = rest and rest[0].isalpha() and not is_open
        if not _holds(docs, f"{program} {rest[0]}" if is_subcommand else program.split("=")[0]):
            return False
        for word in (word.strip("\"'") for each in rest for word in re.split("=+", each)):
            words = set(tokens(word))
            is_theirs = not word.startswith("-") and words & given
            if not (
                _PLACEHOLDER.fullmatch(word) or _holds(docs, word) or (is_theirs and words <= known)
            ):
                return False
    return True


def _path_objections(piece: str, reply: str, grounds: Grounds) -> Iterator[Objection]:
    if not (paths := _PATH.findall(without_addresses(piece))):
        return
    known = {_slashed(path) for path in _PATH.findall(grounds.everything.replace("\\_", "_"))}
    # A program names its own routes and files, and the prose around it repeats them.
    programs = " ".join(b[0] for b in FENCED_CODE.finditer(reply) if not _SHELL_BLOCK.match(b[0]))
    for path in paths:
        is_given = _slashed(path) in known or _holds(_slashed(grounds.everything), _slashed(path))
        if is_given or _STANDARD_PATH.fullmatch(path):
            continue
        is_cut_short = any(other.startswith(f"{_slashed(path)}/") for other in known)
        words = set(tokens(_PLACEHOLDER.sub("", path)))
        is_theirs = words & set(tokens(grounds.asked)) and words <= set(tokens(grounds.everything))
        is_our_api = re.match(r"/v\d+/", path) and path[:4] in grounds.trusted
        is_fitted = not is_cut_short and (is_theirs or (path in programs and not is_our_api))
        yield Objection("a path from nowhere", path, is_fault=not is_fitted)


def _slashed(text: str) -> str:
    return re.sub(r"\\+", "/", text)


@lru_cache(maxsize=16)
def _flat(text: str) -> str:
    return " ".join(re.sub(r"\\(?![A-Za-z0-9])|`", "", text).split())


def _holds(text: str, piece: str) -> bool:
    """Whole: `rm -rf /tmp/cache` does not vouch for `rm -rf /`."""
    whole = rf"(?<![\w/-]){re.escape(piece)}(?!/?[\w*{{<-]|\.\w)"
    return bool(re.search(whole, text, re.ASCII))
