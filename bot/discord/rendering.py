"""Turns Markdown into what Discord can show, with no mention that could ping."""

import re

from bot.desk.chat.grid import grid_of
from bot.desk.chat.markup import shorten
from bot.desk.chat.splitting import Block, read_blocks, split_markdown

PART_CHARACTERS = 2000 - 2 * len("<@&18446744073709551615>\n")  # Leaves room for two pings.
_TITLE_CHARACTERS = 91
_WIDEST_GRID = 60
_INVISIBLE = "\u200b"

# An e-mail address or a package name (help@here.com, @here/sdk) must stay fit to copy;
# `allowed_mentions` keeps it from pinging.
_MENTION = re.compile(r"(?<=<)@(?=[!&]?\d)|@(?=(?:everyone|here)(?![\w-]{0,63}[./]\w))")
_CODE_OR_LINK = re.compile(
    r"`[^`\n]+`|!?\[([^\[\]\n]*)\]\(<?((?:[^\s()<>]|\([^\s()]*\))+)>?(?: \"[^\"\n]*\")?\)"
)
_DEEP_HEADING = re.compile(r"^#{4,6}(?= )", re.MULTILINE)
_RULE = re.compile(r"^(?:-{3,}|\*{3,}|_{3,}|={3,}) *$", re.MULTILINE)


def render(markdown: str) -> list[str]:
    native = "".join(block.gap + _native(block) for block in read_blocks(markdown))
    return split_markdown(_defuse(native), PART_CHARACTERS)


def thread_name(title: str) -> str:
    name = _defuse(" ".join("".join(c if c.isprintable() else " " for c in title).split()))
    return shorten(name, _TITLE_CHARACTERS) or "Question"


def _defuse(text: str) -> str:
    return _MENTION.sub("@" + _INVISIBLE, text)


def _native(block: Block) -> str:
    if block.kind == "code":
        # Discord knows one fence, and nothing after it but the language.
        head = re.sub(r"(?:`{3,}|~{3,}) *([\w+#.-]{0,20}).*", r"```\1", block.head, count=1)
        return head + _without_fences(block.body) + re.sub(r"[`~]+", "```", block.tail)
    if block.kind == "table":
        return _table(block)
    return _inline(_RULE.sub("─" * 12, _DEEP_HEADING.sub("###", block.body)))


def _without_fences(text: str) -> str:
    """Three backticks open or close a code block on Discord, wherever in a line they are."""
    return re.sub(r"``(?=`)", "``" + _INVISIBLE, text)


def _inline(text: str) -> str:
    text = re.sub(r"```([^`\n]+)```", r"`\1`", text)
    return _without_fences(_CODE_OR_LINK.sub(_link, text))


def _link(match: re.Match[str]) -> str:
    label, target = match.groups()
    if target is None:
        return match[0]
    # Discord masks only web links, and not behind a label that looks like a link itself.
    if not label or label == target:
        return target
    if "://" in label or not target.startswith(("http://", "https://")):
        return f"{label} ({target})"
    return f"[{label}]({target})"


def _table(block: Block) -> str:
    """Discord has no tables: a small one becomes a grid in a code block, any other a list."""
    header, _, *rows = map(_cells, block.text.split("\n"))
    columns = max(map(len, (header, *rows)))
    header, *rows = (row + [""] * (columns - len(row)) for row in (header, *rows))
    bare = [[re.sub(r"(\*\*|`)(.+?)\1", r"\2", cell) for cell in row] for row in (header, *rows)]
    lines, width = grid_of(bare)
    grid = f"```\n{_without_fences(lines)}\n```"
    has_links = "](" in block.text or "://" in block.text
    if width <= _WIDEST_GRID and not has_links and len(_defuse(grid)) <= PART_CHARACTERS:
        return grid
    return _inline("\n".join(_list_item(header, row) for row in rows))


def _cells(line: str) -> list[str]:
    inner = re.sub(r"^\||(?<!\\)\|$", "", line.strip())
    cells = re.split(r"(?<!\\)\|", inner)
    return [re.sub(r"<br ?/?>", " ", cell).replace("\\|", "|").strip() for cell in cells]


def _list_item(header: list[str], row: list[str]) -> str:
    facts = [
        f"**{name.removeprefix('**').removesuffix('**')}:** {cell}" if name else cell
        for name, cell in zip(header, row, strict=True)
        if cell
    ]
    return "- " + " · ".join(facts)
