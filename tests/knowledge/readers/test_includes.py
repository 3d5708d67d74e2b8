import pytest

from knowledge.readers.limits import MAX_INCLUDES


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("guide/a.md", '--8<-- "parts/fee.md"'),
        ("guide/a.md", "--8<--\ndocs/parts/fee.md\n--8<--"),
        ("guide/a.md", "{! parts/fee.md !}"),
        ("guide/a.md", "{% include_relative ../parts/fee.md %}"),
        ("guide/a.md", "<!--@include: ../parts/fee.md-->"),
        ("guide/a.md", "{{#include ../parts/fee.md}}"),
        ("guide/a.md", "```{include} ../parts/fee.md\n```"),
        ("guide/a.mdx", "import Fee from '../parts/fee.md';\n\n<Fee />"),
        ("guide/a.mdx", "import Fee from '@site/docs/parts/fee.md';\n\n<Fee />"),
        ("guide/a.rst", ".. include:: /parts/fee.md"),
    ],
)
def test_a_snippet_is_read_with_its_page(read, name, source):
    page = read(name, source, {"parts/fee.md": "---\ntitle: Fee\n---\nThe fee is $3."})
    assert [section.text for section in page.sections] == ["The fee is $3."]
    assert "parts/fee.md" in page.includes


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.md", "{* app.py ln[3:3] hl[3] *}"),
        ("a.md", '```py\n--8<-- "app.py:shown"\n```'),
        ("a.md", '```py\n--8<-- "app.py:3:3"\n```'),
        ("a.rst", ".. literalinclude:: app.py\n   :lines: 3"),
        ("a.rst", ".. literalinclude:: app.py\n   :start-after: shown]\n   :end-before: # --8"),
    ],
)
def test_only_the_chosen_part_is_included(text_of, name, source):
    code = "secret\n# --8<-- [start:shown]\nrun()\n# --8<-- [end:shown]\nsecret\n"
    assert text_of(name, source, {"app.py": code}) == "```py\nrun()\n```"


@pytest.mark.parametrize(
    ("name", "line"), [("a.md", '--8<-- "{}"'), ("a.rst", ".. literalinclude:: {}")]
)
@pytest.mark.parametrize(
    "target",
    ["../outside.md", "OUTSIDE", ".env", ".notes/a.md", "ignored/a.md", "draft.md", "link.md"],
)
def test_what_is_not_published_is_not_included(tmp_path, text_of, name, line, target):
    outside = tmp_path / "outside.md"
    outside.write_text("secret")
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/link.md").symlink_to(outside)
    beside = dict.fromkeys([".env", ".notes/a.md", "ignored/a.md"], "secret")
    beside |= {".deskhandignore": "ignored/", "draft.md": "---\ndraft: true\n---\nsecret"}
    source = "Public\n\n" + line.format(target.replace("OUTSIDE", str(outside)))
    assert text_of(name, source, beside) == "Public"


def test_docutils_opens_no_file_itself(tmp_path, text_of):
    (outside := tmp_path / "outside.csv").write_text("secret,secret")
    source = f"Public\n\n.. csv-table::\n   :file: {outside}\n\n.. raw:: html\n   :file: {outside}"
    assert text_of("a.rst", source) == "Public"


def test_a_missing_snippet_is_listed(read):
    assert read("a.md", "Text\n\n{* later.py *}").includes == ("later.py",)


@pytest.mark.parametrize(("suffix", "line"), [("md", '--8<-- "{}"'), ("rst", ".. include:: {}")])
def test_a_cycle_ends(text_of, suffix, line):
    a, b = f"a.{suffix}", f"b.{suffix}"
    assert text_of(a, f"A\n\n{line.format(b)}", {b: f"B\n\n{line.format(a)}"}) == "A\n\nB"


def test_includes_that_multiply_are_bounded(text_of):
    files = {f"{n}.md": "x\n\n" + f'--8<-- "{n + 1}.md"\n\n' * 50 for n in range(9)}
    assert 1 < text_of("0.md", files["0.md"], files).count("x") <= MAX_INCLUDES + 1


def test_a_snippet_stays_in_its_step(text_of):
    source = '1. Run:\n\n    --8<-- "run.md"\n\n2. Done'
    text = text_of("a.md", source, {"run.md": "```\ngo\n```\n\nWait."})
    assert text == "1. Run:\n\n   ```\n   go\n   ```\n\n   Wait.\n2. Done"
