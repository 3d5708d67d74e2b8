"""How many planted names, addresses and ids survive cleaning, and how many other words go.

Usage: python -m benchmarks.cleaning DATA [--half tuned|aside] [--presidio FOLDER] [--show]

Needs Faker, whose names and addresses are planted in the posts of DATA/forum. FOLDER is
presidio-evaluator's `data_generator/raw_data`, for its sentences and its people. An item survives
if any of its words of three letters, or any of its runs of three digits, is left.
"""

import argparse
import csv
import html
import itertools
import json
import random
import re
import resource
import time
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from knowledge.text.anonymous import EVERY_LINK, anonymous
from knowledge.text.details import LINK

LOCALES = {
    "tuned": (
        "en_US en_GB en_IN de_DE fr_FR es_ES pl_PL nl_NL sv_SE ru_RU zh_CN yo_NG id_ID"
        " en_CA en_AU en_IE de_AT it_IT pt_BR es_MX cs_CZ da_DK tr_TR uk_UA ja_JP ig_NG"
    ),
    "aside": "en_US en_NZ de_CH fr_CA es_AR pt_PT nl_BE no_NO fi_FI ro_RO el_GR ko_KR zu_ZA",
}
FRAMES = {
    "name": (
        "Hi {},|Thanks {}!|Regards,\n{}|My colleague {} has the same problem."
        "|Please ask {} about it.|{} tried it yesterday.|I got this file from {}."
        "|It works on {}'s laptop.|This is {} again.|We discussed it with {} last week."
        "|{}, could you check?|The licence belongs to {}."
    ),
    "firm": "I work at {}.|We bought it for {} in May.|Please bill {} instead.|Our client is {}.",
    "address": "Please send it to {}.|Our address is {}.|{}|The invoice shows {} by mistake.",
    "telephone": "Call me on {}.|You can use {} after five.",
    "e-mail": "Write to {}.|The account is {} now.",
    "id": "It is on account {}.|Could you look up {} for me?",
}
PRESIDIO = {
    "name": ("name", "{GivenName} {Surname}"),
    "person": ("name", "{GivenName} {Surname}"),
    "first_name": ("name", "{GivenName}"),
    "last_name": ("name", "{Surname}"),
    "address": ("address", "{StreetAddress}, {City} {ZipCode}"),
    "organization": ("firm", "{Company}"),
    "phone_number": ("telephone", "{TelephoneNumber}"),
    "email": ("e-mail", "{EmailAddress}"),
}
Case = tuple[str, str, list[str], list[str]]
"""Its kind, the item, the conversation that holds it, and the known people."""


def read_lines(file: Path) -> list[dict]:
    return [json.loads(line) for line in file.read_bytes().splitlines()]


def forum(data: Path) -> list[list[str]]:
    threads = defaultdict(list)
    with zipfile.ZipFile(data / "forum/slack-export.zip") as export:
        for name in sorted(name for name in export.namelist() if "/" in name):
            for post in json.loads(export.read(name)):
                text = re.sub(r"<(http[^|>]+)\|([^>]*)>", r"[\2](\1)", post["text"])
                text = html.unescape(re.sub(r"<(http[^>]+)>", r"\1", text))
                threads[post.get("thread_ts", post["ts"])].append(text)
    return list(threads.values())


def planted(threads: list[list[str]], half: str) -> Iterator[Case]:
    from faker import Faker

    Faker.seed(half)
    chance = random.Random(half)
    fakers = [Faker(locale) for locale in LOCALES[half].split()]
    for thread in threads:
        fake = chance.choice(fakers)
        first, last = fake.first_name(), fake.last_name()
        full = f"{first} {last}"
        name = chance.choice([full, first, last])
        for kind, item, people in (
            ("name, known", name, [full]),
            ("name, known, lower case", name.lower(), [full]),
            ("name, unknown", name, []),
            ("name, unknown, lower case", name.lower(), []),
            ("firm, known", firm := fake.company(), [firm]),
            ("firm, unknown", firm, []),
            ("address", fake.address().replace("\n", chance.choice(["\n", ", "])), []),
            ("telephone", fake.phone_number(), []),
            ("e-mail", fake.company_email(), []),
            ("id", chance.choice([fake.iban, fake.uuid4, fake.ssn, fake.ipv4_public])(), []),
        ):
            sentence = chance.choice(FRAMES[kind.partition(",")[0]].split("|")).format(item)
            yield kind, item, [f"{thread[0][:400].rpartition(' ')[0]}.\n{sentence}"], people


def presidio(folder: Path, half: str) -> Iterator[Case]:
    templates = halved((folder / "templates.txt").read_text().splitlines(), half)
    with (folder / "FakeNameGenerator.com_3000.csv").open(encoding="utf-8-sig") as file:
        rows = halved(list(csv.DictReader(file)), half)
    turns = itertools.count()
    for template in templates * 10:
        text, items = template.replace("\\n", "\n"), []
        for slot in re.findall(r"{{(\w+)}}", template):
            kind, form = PRESIDIO.get(re.sub("_(?:fe)?male", "", slot), ("", "it"))
            items.append((kind, form.format_map(rows[next(turns) % len(rows)])))
            text = text.replace(f"{{{{{slot}}}}}", items[-1][1], 1)
        for kind, item in items:
            if kind:
                yield f"Presidio's {kind}, unknown", item, [text], []
            if kind == "name":
                yield "Presidio's name, known", item, [text], [item]


def halved(items: list, half: str) -> list:
    return items[half == "aside" :: 2]


def words(text: str) -> Counter[str]:
    found = re.findall(r"[^\W\d_]{3,}|[^\W\d_\0-\u2fff]{2}|\d{3,}", text)
    return Counter(word for word in found if word != "and")


def survivors(cases: Iterator[Case], show: bool) -> None:
    counts, left = Counter(), Counter()
    for kind, item, texts, people in cases:
        counts[kind] += 1
        [cleaned] = anonymous(texts, people)
        if (words(cleaned) - words(texts[0].replace(item, " "))) & words(item):
            left[kind] += 1
            if show:
                print(f"  {kind}: {item!r} in {cleaned[-90:]!r}")
    for kind, count in sorted(counts.items()):
        print(f"{kind}: {left[kind]} of {count} survive, {left[kind] / count:.3f}")


def harm(title: str, conversations: list[list[str]], people: set[str], show: bool) -> None:
    """Counts the real names among the removed words too."""
    count, gone = 0, Counter()
    for texts in conversations:
        texts = [re.sub(r"\S*@\S+|\S*example\.com\S*", "", text) for text in texts]
        before = words(LINK.sub("", " ".join(texts)))
        count += before.total()
        gone += before - words(LINK.sub("", " ".join(anonymous(texts, people, EVERY_LINK))))
    print(f"{title}: {gone.total() / count:.4f} of {count} words go")
    if show:
        print(" ", *(f"{word}:{times}" for word, times in gone.most_common(220)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--half", choices=LOCALES, default="aside")
    parser.add_argument("--presidio", type=Path)
    parser.add_argument("--show", action="store_true", help="list what survives and what goes")
    args = parser.parse_args()
    threads = forum(args.data)
    memory, started = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    for thread in threads:
        anonymous(thread)
    grown = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - memory) // 1024
    print(f"{len(threads)} threads: {time.process_time() - started:.1f} s of CPU, {grown} MB more")

    from faker import Faker

    threads = halved(threads, args.half)
    survivors(planted(threads, args.half), args.show)
    if args.presidio:
        survivors(presidio(args.presidio, args.half), args.show)
    harm("forum", threads, set(), args.show)
    Faker.seed(args.half)
    fake = Faker(LOCALES[args.half].split())
    harm("forum, 50,000 names known", threads, {fake.name() for _ in range(50_000)}, args.show)
    for docs in ("techqa", "wixqa", "doc2bot-zh"):
        lines = halved(read_lines(args.data / docs / "questions.jsonl"), args.half)
        harm(f"questions of {docs}", [[line["question"]] for line in lines], set(), args.show)
    for docs in ("forum", "wixqa", "aws-docs"):
        pages = halved(sorted((args.data / docs / "docs").rglob("*.md")), args.half)
        headings = [re.findall(r"(?m)^#+ ([^<\n]+)", page.read_text()) for page in pages]
        harm(f"headings of {docs}", headings, set(), args.show)


if __name__ == "__main__":
    main()
