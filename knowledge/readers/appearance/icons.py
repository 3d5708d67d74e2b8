"""Ticks and crosses that are drawn and not typed. Without them, yes and no read alike."""

import re

TICK, CROSS = "✓", "✗"

_MEANINGS = {
    **dict.fromkeys(
        "check checkmark checked tick done yes true included supported available".split(), TICK
    ),
    **dict.fromkeys(
        "x xmark cross crossmark times close cancel no false ban unchecked excluded unsupported "
        "unavailable notincluded notsupported notavailable multiplicationx noentry".split(),
        CROSS,
    ),
}
# The names of icon sets, and of the shapes and weights in which they draw a mark.
_STYLING = frozenset(
    "icon icons ico img fa fas far fontawesome material mdi md bi octicon octicons lucide ion io "
    "glyphicon feather heroicon hi ti tabler ri ph pi bx codicon emoticon emoji aui iconfont solid "
    "regular outline outlined fill filled bold thick heavy light sharp round rounded circle square "
    "box ballot with mark sign small large lg sm alt o white green red grey gray svg png gif "
    "webp".split()
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]")
_SYMBOL_FONTS = {
    "wingdings": {0xFC: TICK, 0xFE: TICK, 0xFB: CROSS, 0xFD: CROSS},
    "wingdings2": {0x50: TICK, 0x52: TICK, 0x4F: CROSS, 0x51: CROSS, 0x53: CROSS, 0x54: CROSS},
    "webdings": {0x61: TICK, 0x72: CROSS},
    "marlett": {0x61: TICK, 0x62: TICK, 0x72: CROSS},
}


def mark_named(*names: str) -> str:
    """Returns the tick or cross for a name such as `fa-circle-check` or `XMarkIcon`, if any."""
    for name in names:
        words = (word.lower() for word in _WORD.findall(re.split("[/#]", name[-100:])[-1]))
        if mark := _MEANINGS.get("".join(word for word in words if word not in _STYLING)):
            return mark
    return ""


def in_font(text: str, font: str | None) -> str:
    """Turns a symbol font's letters, such as Wingdings' `ü` (or that plus 0xF000), into marks."""
    if marks := _SYMBOL_FONTS.get((font or "").lower().replace(" ", "")):
        return "".join(marks.get(ord(letter) % 0xF000, letter) for letter in text)
    return text
