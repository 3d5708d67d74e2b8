import pytest

from knowledge.errors import Unpublished
from knowledge.pages import Section


def test_sections_and_their_anchors(read):
    page = read(
        "a.adoc", "= Guide\nAda Lee <a@x.test>\n:toc:\n\n== Set up\nA.\n\n[#x]\n=== Hub\nB."
    )
    assert page.title == "Guide"
    assert page.sections == (
        Section(("Set up",), "A.", "_set_up"),
        Section(("Set up", "Hub"), "B.", "x"),
    )


@pytest.mark.parametrize(
    ("source", "clean"),
    [
        ("Press *Save*, or run `a_b *c*` in <dir>.", "Press **Save**, or run `a_b *c*` in <dir>."),
        ("See <<fees,the fees>>, xref:a/rate-limits.adoc[].", "See the fees, rate limits."),
        ("Use menu:File[Save] or kbd:[Ctrl+S] in C++.", "Use File > Save or Ctrl+S in C++."),
        ("TIP: Wait.", "**Tip**\n\nWait."),
        ("[WARNING]\n====\nHot.\n====", "**Warning**\n\nHot."),
        (".Run\n[source,sh]\n----\n// a\n== b\n----", "**Run**\n\n```sh\n// a\n== b\n```"),
        (
            ". One\n+\n----\ngo\n----\n. Two\n** Deep",
            "1. One\n\n   ```\n   go\n   ```\n2. Two\n   - Deep",
        ),
        ("Pro:: $20", "**Pro**\n\n$20"),
        (":a: 1\nifdef::a[Yes]\nifndef::a[No]\nifeval::[{a} == 2]\nNo\nendif::[]", "Yes"),
        ("|===\n|Plan |Price\n\n|Pro\n|$2\n|===", "- Plan: Pro; Price: $2"),
        (
            '[cols="2*"]\n|===\n|Plan\n|Price\n|Pro .2+|$2\n|Max\n|===',
            "- Plan: Pro; Price: $2\n- Plan: Max; Price: $2",
        ),
        (",===\nPlan,Price\nPro,$2\n,===", "- Plan: Pro; Price: $2"),
    ],
)
def test_text_is_clean(text_of, source, clean):
    assert text_of("a.adoc", source) == clean


def test_a_draft(read):
    with pytest.raises(Unpublished):
        read("a.adoc", "= New\n:page-draft:\n\nSoon.")


COMPONENT = """
name: oven
title: Oven
version: '2.10'
asciidoc:
  attributes: {heat: 200, soft: low@, both: component, full: '{heat} C', beta: false, draft: ''}
"""
SITE = {
    "antora-playbook.yml": "asciidoc: {attributes: {both: site, mail: a@x.test}}",
    "oven/antora.yml": COMPONENT,
    "oven/modules/ROOT/partials/fee.adoc": "Root {heat}",
    "oven/modules/use/partials/fee.adoc": "Own",
    "hob/modules/ROOT/partials/fee.adoc": "Hob",
}


@pytest.mark.parametrize(
    ("source", "clean"),
    [
        ("{full}, {soft}, {both}, {Mail}, {other}", "200 C, low, site, a@x.test, {other}"),
        (":heat: 1\n:soft: high\n\n{heat} {soft}", "200 high"),
        ("{page-component-title} {page-component-version}", "Oven 2.10"),
        ("ifdef::beta[No]\nifdef::site-gen-antora[Yes]", "Yes"),
        ('[source,sh,subs="+attributes"]\n----\nset {heat}\n----', "```sh\nset 200\n```"),
        ("[source,sh]\n----\nset {heat}\n----", "```sh\nset {heat}\n```"),
        ("include::partial$fee.adoc[]", "Own"),
        ("include::{partialsdir}/fee.adoc[]", "Own"),
        ("include::ROOT:partial$fee.adoc[]", "Root 200"),
        ("include::oven::partial$fee.adoc[]", "Root 200"),
        ("include::hob:ROOT:partial$fee.adoc[]", "Hob"),
    ],
)
def test_a_page_of_an_antora_site(text_of, source, clean):
    assert text_of("oven/modules/use/pages/deep/a.adoc", source, SITE) == clean
