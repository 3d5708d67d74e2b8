import pytest

from knowledge.config import SourceConfig
from knowledge.errors import SourceUnavailable
from tests.fakes.zendesk import CLIENT, EMAIL, TOKEN, FakeZendesk
from tests.knowledge.library import PAGES
from tests.knowledge.sources.conftest import fetched, reasons, text_of

REFUNDS = "en-us/articles/1"


@pytest.fixture
def zendesk():
    with FakeZendesk() as server:
        server.write(1, "Refunds", '<h2 id="h_1">When</h2><p>In 30 days.</p>', label_names=["pay"])
        server.write(1, "Erstattung", "<p>In 30 Tagen.</p>", "de")
        server.write(2, "Soon", "<p>A draft.</p>", draft=True)
        server.write(3, "Margins", "<p>For agents.</p>", user_segment_id=7)
        server.write(4, "Rebates", "<p>For partners.</p>", user_segment_ids=[7, 8])
        server.sections += [{"id": 2, "user_segment_id": 7}, {"id": 3, "parent_section_id": 2}]
        server.write(5, "Escalations", "<p>In a restricted section.</p>", section_id=2)
        server.write(6, "On call", "<p>In a section of that one.</p>", section_id=3)
        yield server


@pytest.fixture(params=[CLIENT, {"email": EMAIL, "token": TOKEN}], ids=["oauth", "token"])
def source(zendesk, configured, request):
    return configured("zendesk", zendesk.url, seconds=1e-6, **request.param)


@pytest.mark.parametrize("needs_sign_in", [False, True])
def test_unrestricted_articles_are_read_in_every_locale(zendesk, source, needs_sign_in):
    zendesk.needs_sign_in = needs_sign_in
    listing = fetched(source)
    assert list(listing.stamps) == ["de/articles/1", REFUNDS]
    left_out = ["a draft", *["it is limited to a user segment"] * 4]
    assert list(reasons(listing.left_out).values()) == left_out * needs_sign_in
    page = source.read(REFUNDS)
    assert (page.title, page.tags, page.sections[0].anchor) == ("Refunds", ("pay",), "h_1")
    assert page.route == f"{zendesk.url}/hc/en-us/articles/1-Refunds"


def test_without_a_token_it_pages_through_one_locale_and_waits_out_the_limit(zendesk, configured):
    for id in range(10, 220):
        zendesk.write(id, f"Article {id}", "<p>Text.</p>")
    zendesk.rate_limited = 2
    assert len(fetched(configured("zendesk", f"{zendesk.url}/hc/en-us")).stamps) == 211
    assert zendesk.requests == ["en-us/articles.json"] * 5


def test_a_scheduled_check_finds_what_was_edited_restricted_or_archived(zendesk, source):
    fetched(source)
    zendesk.logins = {login for login in zendesk.logins if not login.startswith("Bearer")}
    zendesk.write(1, "Refunds", "<p>In 60 days.</p>")
    fetched(source, thorough=False)
    assert text_of(source, REFUNDS) == "In 60 days."
    zendesk.write(1, "Refunds", "<p>In 60 days.</p>", user_segment_id=7)
    assert list(fetched(source, thorough=False).stamps) == ["de/articles/1"]
    del zendesk.articles[1, "de"]
    assert not fetched(source, thorough=False).stamps


def test_white_text_stays_since_the_theme_may_colour_its_background(zendesk, configured):
    zendesk.write(1, "Refunds", '<div class="banner"><p style="color: #fff">In 30 days.</p></div>')
    source = configured("zendesk", zendesk.url)
    fetched(source)
    assert text_of(source, REFUNDS) == "In 30 days."


def test_a_centre_that_closes_to_visitors_is_withdrawn(zendesk, embedded):
    base = embedded.synced(PAGES, sources=(SourceConfig("zendesk", zendesk.url, "help"),))
    zendesk.needs_sign_in = True
    base.fetch(at_once=True)
    report = base.sync()
    assert report.removed == ("help/de/articles/1", f"help/{REFUNDS}")
    assert "channels or public = true" in report.warnings[0]


def test_a_failure_keeps_the_articles_and_names_the_cause(zendesk, source, configured):
    with pytest.raises(SourceUnavailable, match="email and token"):
        fetched(configured("zendesk", zendesk.url, email=EMAIL, token="wrong"))
    with pytest.raises(SourceUnavailable, match="client_id and client_secret"):
        fetched(configured("zendesk", zendesk.url, client_id="deskhand", client_secret="wrong"))
    before = fetched(source)
    zendesk.rate_limited = 99
    after = fetched(source)
    assert after.stamps == before.stamps and "429" in after.warnings[0]
