from dataclasses import replace

import pytest
from lxml import html

from bot.insights.page import insights_page
from bot.insights.selection import Selection

on_both_databases = pytest.mark.parametrize("records", ["sqlite", "postgres"], indirect=True)


def store(records, *rows):
    with records.transaction() as session:
        session.add_all(rows)


def drawn(records, since=None, until=None, served=True, channel="", policy=None, **chosen):
    selection = replace(Selection.of(since, until, channel), **chosen)
    return html.fromstring(insights_page(records, selection, policy=policy, served=served))


def words(document, id):
    return " ".join(" ".join(document.get_element_by_id(id).itertext()).split())


def listed(document):
    return [id.removeprefix("a-") for id in document.xpath("//details[@class='answer']/@id")]
