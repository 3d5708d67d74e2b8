import json

import pytest

from knowledge.readers.markup import field_blocks


def macro(name, body="", **parameters):
    given = "".join(
        f'<ac:parameter ac:name="{name}">{value}</ac:parameter>'
        for name, value in parameters.items()
    )
    return f'<ac:structured-macro ac:name="{name}">{given}{body}</ac:structured-macro>'


def plain(text):
    return f"<ac:plain-text-body><![CDATA[{text}]]></ac:plain-text-body>"


def rich(text):
    return f"<ac:rich-text-body><p>{text}</p></ac:rich-text-body>"


PAGE = '<ri:page ri:content-title="Fees &amp; taxes" />'
LABEL = "<ac:plain-text-link-body><![CDATA[our fees]]></ac:plain-text-link-body>"
TASKS = "".join(
    f"<ac:task><ac:task-id>7</ac:task-id><ac:task-status>{status}</ac:task-status>"
    f"<ac:task-body>{text}</ac:task-body></ac:task>"
    for status, text in [("complete", "Pay"), ("incomplete", "Sign")]
)


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        (
            macro("code", plain("a <b> &&\n  c"), language="sh", theme="x"),
            "```sh\na <b> &&\n  c\n```",
        ),
        (macro("warning", rich("Hot."), icon="false"), "**Warning**\n\nHot."),
        (
            macro("expand", rich(macro("noformat", plain("go"))), title="How?"),
            "**How?**\n\n```\ngo\n```",
        ),
        (macro("html", plain("<p>Hi <b>you</b></p>")), "Hi **you**"),
        (f"<p>It is {macro('status', colour='Red', title='LATE')} now.</p>", "It is LATE now."),
        (f"<p>See {macro('jira', serverId='a1', key='AB-1')}.</p>", "See AB-1."),
        ('<p>By&nbsp;<time datetime="2031-05-06" /> at noon.</p>', "By 2031-05-06 at noon."),
        (f"<p>See <ac:link>{PAGE}</ac:link> first.</p>", "See Fees & taxes first."),
        (f"<p>See <ac:link>{PAGE}{LABEL}</ac:link>.</p>", "See our fees."),
        ('<p>Get <ac:link><ri:attachment ri:filename="a.pdf"/></ac:link>.</p>', "Get a.pdf."),
        ('<p>SSO <ac:emoticon ac:name="cross" /> here</p>', "SSO ✗ here"),
        (
            f"<ac:task-list>{TASKS}</ac:task-list>",
            "- ✓ Pay\n- Sign",
        ),
        ('<ac:structured-macro ac:name="toc" /><p>Text</p>', "Text"),
        (macro("excerpt", rich("secret"), hidden="true") + "<p>Text</p>", "Text"),
        (macro("show-if", rich("secret"), group="staff") + "<p>Text</p>", "Text"),
        (macro("sql", plain("select secret")) + "<p>Text</p>", "Text"),
        ("<p>Text<ac:placeholder>secret</ac:placeholder></p>", "Text"),
        ("Type `<ac:link>` there.", "Type `<ac:link>` there."),
    ],
)
def test_storage_format_reads_as_its_page(stored, shown):
    assert "\n\n".join(field_blocks(stored, 0)) == shown


def test_a_page_may_open_with_bare_text(text_of):
    body = 'See <ac:link><ri:page ri:content-title="Tolls"/></ac:link>.'
    assert text_of("a.json", json.dumps({"title": "Roads", "body": body})) == "See Tolls."
