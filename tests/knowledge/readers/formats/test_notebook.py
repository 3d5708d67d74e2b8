import json

import pytest

from knowledge.pages import Section


def test_text_code_and_results_without_what_is_removed(read):
    results = [
        {"text": ["\x1b[32m42\x1b[0m\n"]},
        {"traceback": ["secret"]},
        {"data": {"image/png": "secret"}},
    ]
    cells = [
        {"cell_type": "markdown", "source": ["# Quota\n", "Ask for it:<!-- secret -->"]},
        {"cell_type": "code", "source": "quota()", "outputs": results},
        {"cell_type": "code", "source": "secret", "metadata": {"tags": ["remove_cell"]}},
        {"cell_type": "code", "source": "#| echo: false\nsecret"},
        {"cell_type": "raw", "source": "secret"},
    ]
    page = read(
        "a.ipynb", json.dumps({"cells": cells, "metadata": {"language_info": {"name": "python"}}})
    )
    assert page.title == "Quota"
    assert page.sections == (Section((), "Ask for it:\n\n```python\nquota()\n```\n\n```\n42\n```"),)


FRAME = (
    "<div><style scoped>td {color: red}</style><table><thead><tr><th></th><th>Fee</th></tr>"
    "<tr><th>Plan</th><th></th></tr></thead><tbody><tr><th>Pro</th><td>$2</td></tr></tbody></table>"
)


@pytest.mark.parametrize(
    ("forms", "shown"),
    [
        ({"text/html": FRAME, "text/plain": "Plan ..."}, "- Plan: Pro; Fee: $2"),
        (
            {"text/html": ["<b>Use</b> &lt;id&gt;", "<i hidden>x</i>"], "image/png": ""},
            "**Use** <id>",
        ),
        ({"text/html": "<script>draw()</script>", "text/plain": "42"}, "```\n42\n```"),
        ({"text/html": "<iframe></iframe>", "text/plain": "<a.IFrame at 0x7f>"}, ""),
        ({"application/json": [7], "text/plain": "<a.JSON object>"}, "```\n[\n 7\n]\n```"),
        ({"text/latex": "$x^2$", "text/plain": "<a.Math object>"}, "```\n$x^2$\n```"),
    ],
)
def test_a_result_is_read_in_the_form_that_jupyter_shows(text_of, forms, shown):
    cells = [
        {"cell_type": "markdown", "source": "- Before"},
        {"cell_type": "code", "source": "", "outputs": [{"data": forms}]},
        {"cell_type": "markdown", "source": "After"},
    ]
    text = text_of("a.ipynb", json.dumps({"cells": cells}))
    assert text == "\n\n".join(filter(None, ["- Before", shown, "After"]))
