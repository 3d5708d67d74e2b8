"""The HTML reader beside other extractors of a page's article. Nothing is embedded.

Usage: python -m benchmarks.extractors PYTHON DOCS CASE... [--keep FOLDER]

PYTHON is that of an environment made from sites_requirements.txt. DOCS is a folder of Markdown,
which MkDocs and Sphinx build; each page's words are compared with those of its source. A CASE is
as for benchmarks.pages, and is right if its pages' text holds all that it must and nothing else.
"""

import argparse
import json
import re
import subprocess
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from lxml import html
from markdown_it import MarkdownIt

from benchmarks.sites import build
from knowledge.errors import KnowledgeError
from knowledge.readers.dispatch import read_unlimited
from knowledge.readers.includes import Includes

OTHERS = {
    "trafilatura": "from trafilatura import extract as read\n"
    "extract = lambda page: read(page, include_comments=False)",
    "readability-lxml": "from readability import Document; from lxml.html import fromstring\n"
    "extract = lambda page: fromstring(Document(page).summary()).text_content()",
    "resiliparse": "from resiliparse.extract.html2text import extract_plain_text as read\n"
    "from resiliparse.parse.html import HTMLTree\n"
    "extract = lambda page: read(HTMLTree.parse_from_bytes(page), main_content=True,"
    " comments=False, alt_texts=False)",
}
RUN = """
import json, sys, time
pages = [open(file, "rb").read() for file in json.load(sys.stdin)]
started = time.process_time()
texts = [extract(page) or "" for page in pages]
json.dump([texts, time.process_time() - started], sys.stdout)
"""
GENERATORS = ("mkdocs", "sphinx")


def extracted(python: Path, name: str, files: list[Path]) -> tuple[dict[Path, str], float]:
    """Each file's text, and the seconds of CPU that they took."""
    if name in OTHERS:
        command = [str(python), "-c", OTHERS[name] + RUN]
        listed = json.dumps(files, default=str).encode()
        texts, seconds = json.loads(subprocess.check_output(command, input=listed))
    else:
        started = time.process_time()
        texts = list(map(our_text, files))
        seconds = time.process_time() - started
    return dict(zip(files, texts, strict=True)), seconds


def our_text(file: Path) -> str:
    try:
        document = read_unlimited(file.read_bytes(), Includes(file.name, lambda *_: None))
    except KnowledgeError:
        return ""
    headings = dict.fromkeys(section.headings for section in document.sections)
    above = {trail[: depth + 1] for trail in headings for depth in range(len(trail))}
    texts = (shown(section.text) for section in document.sections)
    return "\n".join([document.title, *(trail[-1] for trail in above), *texts])


def shown(markdown: str) -> str:
    page = MarkdownIt().enable("table").render(markdown)
    return str(html.fromstring(f"<div>{page}</div>").text_content())


def overlap(sources: dict[Path, Path], texts: dict[Path, str]) -> str:
    """The share of the sources' words that is read, and of the words read that are theirs."""
    shared = written = read = 0
    for page, source in sources.items():
        wanted, found = (
            Counter(re.findall(r"\w+", text.casefold()))
            for text in (shown(source.read_text(encoding="utf-8")), texts[page])
        )
        shared += (wanted & found).total()
        written, read = written + wanted.total(), read + found.total()
    return f"{shared / written:.3f}; {shared / max(read, 1):.3f}"


def is_right(case: Path, text: str) -> bool:
    asked = json.loads((case / "case.json").read_bytes())
    is_whole = all(words in text for words in asked["must_hold"])
    return is_whole and not any(words in text for words in asked["must_not_hold"])


def built_pages(python: Path, generator: str, docs: Path, site: Path) -> dict[Path, Path]:
    """Each page, with its source."""
    if not site.exists():
        build(python, generator, docs, site)
    ending = "/index.html" if generator == "mkdocs" else ".html"
    pages = {
        Path(f"{site / source.relative_to(docs).with_suffix('')}{ending}"): source
        for source in docs.rglob("*.md")
        if source.stem != "index"
    }
    return {page: source for page, source in pages.items() if page.exists()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", type=lambda path: Path(path).absolute())
    parser.add_argument("docs", type=Path)
    parser.add_argument("cases", type=Path, nargs="+")
    parser.add_argument("--keep", type=Path, help="keeps the built sites for the next run")
    options = parser.parse_args()
    cases = {case: pages for case in options.cases if (pages := list(case.rglob("*.html")))}
    with TemporaryDirectory() as scratch:
        kept = options.keep or Path(scratch)
        sites = [
            built_pages(options.python, name, options.docs, kept / f"{options.docs.name}-{name}")
            for name in GENERATORS
        ]
        files = [page for pages in (*cases.values(), *sites) for page in pages]
        columns = [f"{name}: words read; words right" for name in GENERATORS]
        print(f"| reader | cases right | {' | '.join(columns)} | CPU a page | wrong |")
        print("|---" * 6 + "|")
        for name in ("Deskhand", *OTHERS):
            texts, seconds = extracted(options.python, name, files)
            wrong = [
                case.name
                for case, pages in cases.items()
                if not is_right(case, "\n".join(texts[page] for page in pages))
            ]
            cells = [name, f"{len(cases) - len(wrong)} of {len(cases)}"]
            cells += [overlap(site, texts) for site in sites]
            cells += [f"{1000 * seconds / len(files):.0f} ms", " ".join(wrong)]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
