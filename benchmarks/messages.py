"""How often a message's language is told right, and how often a harmless one is masked.

Usage: python benchmarks/messages.py DATA [--locales /usr/share/locale]

DATA holds English messages: messages/*.jsonl, off-topic.jsonl, and sets with questions.jsonl.
The other languages' sentences are the translations in this machine's gettext catalogues.
"""

import argparse
import random
import re
import string
import struct
import time
from pathlib import Path
from statistics import fmean

from retrieval import read_lines

from knowledge.text.language import language_of
from knowledge.text.masking import mask_secrets

LANGUAGES = "cs da de es fi fr hu id it nl pl pt_BR ro sv tr vi".split()
CATALOGUES = ("PackageKit", "appstream", "apt", "glib20", "gtk30", "gtk30-properties")
REPEATED = ("a", "a1.", "1 ", "sk-", "pin ", "token ", "://a:", "eyJ", "password:<")


def translations(file: Path) -> set[str]:
    """Those of 4 to 25 words that differ from the English and have no placeholder."""
    data = file.read_bytes()
    count, *tables = struct.unpack_from("<3I", data, 8)
    english, translated = (
        {
            data[start : start + length].decode(errors="replace")
            for length, start in struct.iter_unpack("<2I", data[table : table + count * 8])
        }
        for table in tables
    )
    plain = (text for text in translated - english if not re.search("[%_\n\0]", text))
    return {text for text in plain if 4 <= len(text.split()) <= 25}


def cpu_ms(text: str) -> float:
    started = time.process_time()
    mask_secrets(text)
    return (time.process_time() - started) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--locales", type=Path, default=Path("/usr/share/locale"))
    options = parser.parse_args()
    files = [file for file in options.data.glob("*/*.jsonl") if file.parent.name != "replies"]
    files = [f for f in (*files, options.data / "off-topic.jsonl") if "-zh" not in f.parent.name]
    rows = (row for file in files for row in read_lines(file))
    english = {row.get("question") or row["text"] for row in rows}
    print(f"{len(english)} English messages")
    print(f"  read as English: {fmean(language_of(text) == 'en' for text in english):.3f}")
    print(f"  masked: {sum(mask_secrets(text) != text for text in english)}")
    shares = []
    for language in LANGUAGES:
        found = (options.locales / language / "LC_MESSAGES" / f"{name}.mo" for name in CATALOGUES)
        texts = {text for file in found if file.exists() for text in translations(file)}
        shares.append(fmean(language_of(text) != "en" for text in texts))
        print(f"{language}: {shares[-1]:.2f} of {len(texts)} told from English")
    print(f"mean: {fmean(shares):.2f}")
    draw = random.Random(0)
    keys = ["".join(draw.choices(string.ascii_letters + string.digits, k=32)) for _ in range(1000)]
    print(f"random keys masked: {fmean(mask_secrets(key) != key for key in keys):.2f}")
    slowest = max(cpu_ms((piece * 30_000)[:30_000]) for piece in REPEATED)
    print(f"the slowest 30,000 characters: {slowest:.0f} ms of CPU")


if __name__ == "__main__":
    main()
