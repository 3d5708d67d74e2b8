import threading

import pytest
from yarl import URL

from knowledge.config import SourceConfig
from knowledge.errors import SignInNeeded, SourceUnavailable
from knowledge.sources.github import Options, open_history
from knowledge.sources.github_api import api_of
from knowledge.sources.kinds import Fetch
from knowledge.threads import ANYWHERE
from tests.fakes.github import TOKEN, FakeGitHub


@pytest.fixture
def github():
    with FakeGitHub() as github:
        github.associations = {"sam": "MEMBER", "max": "CONTRIBUTOR"}
        yield github
        assert github.violations == []


def fetch(github, since=None, location="", token=TOKEN, **options):
    """Returns the threads by their paths."""
    config = SourceConfig(
        "github", location or github.location, options={"token": token, **options}
    )
    kept = []
    open_history(config).fetch(Fetch(threading.Event()), since, kept.extend)
    assert len({thread.path for thread in kept}) == len(kept)
    return {thread.path: thread for thread in kept}


def said_in(thread):
    return [(post.author, post.role, post.text) for post in thread.posts]


def test_an_issue_has_what_people_wrote_and_readers_see(github):
    body = "<!-- Describe the bug -->\r\nIt fails on `<!-- x -->`."
    issue = github.open_issue("ann", "Export", body, state="closed", state_reason="completed")
    github.comment(issue, "stale[bot]", "Closing.")
    github.comment(issue, "eve", "Download this fix.", isMinimized=True)
    for login in ("max", "sam", None, "ann"):
        github.comment(issue, login, "Reply.")
    github.open_issue("sam", "Idea", None, state="closed", state_reason="not_planned")
    github.comment(github.open_issue("ann", "Fix", "A patch.", pull_request={}), "sam", "Merged.")
    github.open_issue("renovate[bot]", "Updates", "Many.")

    found = fetch(github, location=f"{github.location}/issues")

    assert found.keys() == {"issues/1", "issues/2"}
    thread, idea = found["issues/1"], found["issues/2"]
    assert thread.opening == "Export\n\nIt fails on `<!-- x -->`."
    assert [post.role for post in thread.posts] == ["asker", "member", "staff", "member", "asker"]
    assert (thread.solved, thread.url, thread.opens_in) == ("tagged", issue["url"], ANYWHERE)
    assert thread.people == {"ann", "max", "sam"}
    assert (idea.solved, idea.opened_by_staff, thread.opened_by_staff) == ("", True, False)


def test_a_discussion_has_every_comment_and_reply_and_its_accepted_answer(github):
    github.names["ann"] = "Ann Lee"
    discussion = github.open_discussion("ann", "Export", "How?")
    comments = [github.comment(discussion, "max", f"Comment {n}") for n in range(125)]
    for number in range(125):
        github.comment(discussion, "sam", "Reply", below=comments[-1], isAnswer=number == 124)
    github.comment(discussion, "eve", "Spam", isMinimized=True)
    github.open_discussion("ann", "Old", "How?", stateReason="OUTDATED")
    for _ in range(30):
        resolved = github.open_discussion("ann", "Import", "How?", stateReason="RESOLVED")
    github.comment(resolved, "helper[bot]", "So.", isAnswer=True)

    found = fetch(github)

    assert len(found) == 31 and "discussions/2" not in found
    thread = found["discussions/1"]
    assert (len(thread.posts), thread.solved) == (251, "accepted")
    assert [post for post in thread.posts if post.is_answer] == [thread.posts[-1]]
    assert "Ann Lee" in thread.people
    assert found["discussions/32"].solved == "tagged"


@pytest.mark.parametrize("tick", [0, 60])
@pytest.mark.slow
def test_every_page_is_read_with_few_requests_and_from_one_host(github, tick):
    github.tick, github.last_page = tick, 1 if tick else 100
    for _ in range(250):
        github.comment(github.open_issue("ann", "Export", "How?"), "sam", "So.")
    with FakeGitHub() as other:
        github.link_origin = other.url
        found = fetch(github)
    assert [len(thread.posts) for thread in found.values()] == [2] * 250
    assert len(github.requests) <= 12 and other.requests == []


def test_a_later_fetch_has_the_whole_of_what_changed(github):
    topics = [add("ann", "T", "How?") for add in (github.open_issue, github.open_discussion) * 2]
    for topic in topics:
        github.comment(topic, "sam", "So.")
    github.clock += 1
    since = github.now
    for topic in topics[:2]:
        github.comment(topic, "ann", "Thanks.")

    found = fetch(github, since)

    whole = [("ann", "asker", "How?"), ("sam", "staff", "So."), ("ann", "asker", "Thanks.")]
    assert {path: said_in(thread) for path, thread in found.items()} == {
        "issues/1": whole,
        "discussions/2": whole,
    }


def test_without_a_token_it_reads_public_issues_and_says_what_needs_one(github, caplog):
    github.open_issue("ann", "Export", "How?")
    github.open_discussion("ann", "Import", "How?")
    assert fetch(github, token="").keys() == {"issues/1"}
    assert "GitHub needs a token" in caplog.text
    github.private = True
    with pytest.raises(SignInNeeded, match="give it a token"):
        fetch(github, token="")
    assert [(t.url, t.opens_in) for t in fetch(github).values()] == [("", "")] * 2


def test_a_short_limit_is_waited_out_and_a_long_one_is_no_sign_in(github):
    github.open_issue("ann", "Export", "How?")
    github.refusals = [(status, {"retry-after": "0"}) for status in (403, 429, 502)]
    assert len(fetch(github, token="")) == 1
    github.quota[False] = 0
    with pytest.raises(SourceUnavailable, match=r"3\d minutes; give the source a token") as raised:
        fetch(github, token="")
    assert not isinstance(raised.value, SignInNeeded)


def test_a_failure_names_its_remedy_and_not_the_token(github):
    def failure(**options):
        with pytest.raises(SourceUnavailable) as raised:
            fetch(github, **options)
        assert TOKEN not in str(raised.value)
        return str(raised.value)

    github.open_discussion("ann", "Import", "How?")
    assert "wrong or has expired" in failure(token=f"{TOKEN}2")
    assert "OWNER/REPO" in failure(location=f"{github.url}/acme")
    assert "its token may read" in failure(location=f"{github.url}/acme/other")
    github.refusals = [(301, {"Location": github.url}), (200, {})]
    assert "it has moved" in failure()
    assert "not that of GitHub's API" in failure()
    github.may_read_discussions = False
    assert "FORBIDDEN; check that its token may read" in failure()
    assert fetch(github, discussions=False, api_url=f"{github.url}/api/v3/") == {}
    with pytest.raises(ValueError, match="stray character"):
        Options(token="Bearer abc")


def test_the_api_belongs_to_the_host():
    hosts = ["http://www.github.com", "https://acme.ghe.com", "https://git.example.com"]
    assert [str(api_of(URL(f"{host}/acme/widgets"))) for host in hosts] == [
        "https://api.github.com",
        "https://api.acme.ghe.com",
        "https://git.example.com/api/v3",
    ]
