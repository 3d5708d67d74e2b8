"""A file's bytes in, titled sections of clean Markdown out."""

from pathlib import PurePosixPath

_READERS = {
    "markdown": (".md", ".markdown", ".mdx", ".mdoc"),
    "rst": (".rst",),
    "asciidoc": (".adoc", ".asciidoc"),
    "notebook": (".ipynb",),
    "text": (".txt",),
    "html": (".html", ".htm"),
    "pdf": (".pdf",),
    "docx": (".docx",),
    "pptx": (".pptx",),
    "xlsx": (".xlsx", ".xlsm"),
    "csv": (".csv", ".tsv"),
    "structured": (".json", ".jsonl", ".yaml", ".yml"),
}

READER_OF = {suffix: name for name, suffixes in _READERS.items() for suffix in suffixes}
"""The module of `formats` whose `read` takes a file with this ending."""

SUFFIXES = frozenset(READER_OF)
"""In lower case, with the dot."""

_ASSETS = frozenset(
    "avif bmp gif ico jpeg jpg png svg webp m4a mov mp3 mp4 ogg wav webm eot otf ttf woff woff2 "
    "css less map sass scss astro bat c cjs cpp cs go h java js jsx kt mjs php ps1 py pyc rb rs sh "
    "sql svelte swift ts tsx vue cfg conf ini lock toml".split()
)


def is_asset(name: str) -> bool:
    """Returns whether a file is a picture, a recording or code, which is skipped silently."""
    return PurePosixPath(name).suffix.lower()[1:] in _ASSETS


def why_unread(name: str) -> str:
    """Returns why no reader takes a file of this name; empty if one does."""
    if (suffix := PurePosixPath(name).suffix.lower()) in SUFFIXES:
        return ""
    if not suffix:
        return "its name has no ending; if it is a page, add one such as .txt"
    if suffix == ".zip":  # Any other is opened, and stands for its files.
        return "this zip is damaged, locked or inside too many others; unpack it"
    return f"{suffix} files can't be read; save it as .docx, .pptx, .xlsx, .pdf, .html or .md"
