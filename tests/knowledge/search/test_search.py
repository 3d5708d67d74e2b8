from contextlib import closing
from functools import partial
from pathlib import Path

import pytest

from knowledge.index.editions import edition_of
from knowledge.scope import Scope
from knowledge.search import candidates
from knowledge.text.language import language_of
from tests.knowledge.library import PAGES, Library, texts

pytestmark = pytest.mark.slow

HELP_CENTRE = Path(__file__).parents[3] / "examples" / "help-centre"
PRO = "How much does the Pro plan cost?"
LOG = "".join(f"10:00:{second} INFO backup folder scanned\n" for second in range(40))


@pytest.fixture(scope="module")
def help_centre(tmp_path_factory):
    with closing(Library(tmp_path_factory.mktemp("help"))) as library:
        yield library.synced({}, docs=HELP_CENTRE, docs_url="https://help.example.com")


@pytest.fixture(scope="module")
def lookalikes(tmp_path_factory):
    pages = {
        "android.md": "# Android app\n\nGet the app from Google Play. It needs Android 10.",
        "dropbox.md": "# Connect to Dropbox\n\nOpen Settings > Connections and select Dropbox.",
    }
    with closing(Library(tmp_path_factory.mktemp("similar"))) as library:
        yield library.synced(PAGES | pages)


@pytest.mark.parametrize(
    ("thread", "said", "unsaid"),
    [
        ([PRO], "₹2999", "₹7999"),
        (["Can I get a refund?"], "within 30 days", "Cancel"),
        (["My backup stops with ERR_CONN_43"], "clock", "firewall"),
        (["What does ERR_CONN_42 mean?"], "firewall", "clock"),
        (["what does --max-age do"], "leaves out files", "Windows"),
        (["forgot password"], "3. Open the link", "authenticator"),
        (["How do I install it on Linux?"], "--max-age 30d\n```", "Download"),
        (["Hi team,\nInstall on Linux\nThanks in advance."], "sudo apt install", "Download"),
        (["Tell me about the Pro plan", "and how much is that one?"], "₹2999", "₹999"),
        ([PRO, "thanks!", "what about Business?"], "₹7999", "₹999"),
        (["Can I get a refund?", "how long does it take?"], "5 to 7 working days", "kept"),
        (["Can I get a refund?", "How do I install it on Linux?"], "sudo apt install", "refund"),
        (["Is there a free trial?", "How do I install it on Linux?"], "sudo apt install", "trial"),
        (["How do I install it on Linux?", "And can I get a refund?"], "30 days", "apt"),
        (["What does ERR_CONN_42 mean?", "how do I fix it?"], "port 443", "clock"),
        (["Can I get a refund?", "does it run on Windows?"], "Windows", "refund"),
        (["How much is the Pro plan?", "And how much storage does it have?"], "2 TB", "10 TB"),
        ([PRO, "and its storage?"], "2 TB", "10 TB"),
        ([PRO, "How do I reset my password?"], "Send link", "₹"),
        (["What plans do you have?"], "Starter", "refund"),
        (
            ["We are on the Business plan. We have grown. How much storage do we get?"],
            "10 TB",
            "200 GB",
        ),
        (
            ["My backup stops with ERR_CONN_43. I restarted twice. How can I fix it?"],
            "clock",
            "firewall",
        ),
        (
            ["I forgot my password. It has been a long day. Any ideas?"],
            "3. Open the link",
            "authenticator",
        ),
        (
            ["I no longer use Windows. How do I install it on Linux?"],
            "sudo apt install",
            "Download",
        ),
        ([f"{LOG}ERROR ERR_CONN_42 stopped\nWhat does this mean?"], "firewall", "clock"),
        (["Do you take PayPal?"], "Visa, Mastercard and UPI", "refund"),
    ],
)
def test_quotes_what_answers(help_centre, thread, said, unsaid):
    *earlier, question = thread
    findings = help_centre.search(question, earlier=earlier)
    quotation = help_centre.quote(question, findings, earlier=earlier)
    assert findings.confident
    assert said in quotation.text
    assert unsaid not in quotation.text


@pytest.mark.parametrize(
    "thread",
    [
        ["Who has the best record in the NFL?"],
        ["Is there an integration with Salesforce?"],
        ["I reset my password, which worked. Does Lanternbox integrate with Salesforce?"],
        ["What does ERR_CONN_44 mean?"],
        [PRO, "Who won the world cup?"],
        ["How do I reset my password?", "is it going to rain?"],
        ["?"],
        ["\ud83d \0 [SEP] " * 50_000],
    ],
    ids=lambda thread: ascii(thread[-1][:20]),
)
def test_is_unsure_of_what_the_docs_dont_hold(help_centre, thread):
    findings = help_centre.search(thread[-1], earlier=thread[:-1])
    assert not findings.confident
    assert len(findings.pages) >= 5


@pytest.mark.parametrize(
    ("question", "is_answered"),
    [
        ("Is there an Android app?", True),
        ("Is there an iPhone app?", False),
        ("is there an iphone app", False),
        ("do you have an ios app", False),
        ("is there a mobile app", True),
        ("How do I connect to Dropbox?", True),
        ("How do I connect to OneDrive?", False),
    ],
)
def test_a_page_about_something_similar_is_no_answer(lookalikes, question, is_answered):
    assert lookalikes.search(question).confident is is_answered


def test_a_thread_keeps_its_page_through_vague_turns_and_drops_it_for_a_new_subject(embedded):
    page = "# {}\n\n## Deadline\n\nThe deadline is {} days.\n\n## Fee\n\nThe fee is ${}."
    subjects = ("Domain transfer", "Passport renewal", "Parcel return")
    base = embedded.synced(
        {f"{n}.md": page.format(s, n + 5, n + 9) for n, s in enumerate(subjects)}
    )
    for number, subject in enumerate(subjects):
        thread = [f"Tell me about a {subject.lower()}", "What is the deadline?", "Any exceptions?"]
        assert base.search("What is the fee?", earlier=thread).pages[0] == f"{number}.md"
        other = f"What is the fee for a {subjects[number - 1].lower()}?"
        assert base.search(other, earlier=thread).pages[0] == f"{(number - 1) % 3}.md"


def test_large_docs_are_searched_by_their_closest_pages(library, monkeypatch):
    base = library.synced(PAGES | {"staff/refunds.md": "# Money back\n\nWe reimburse friends."})
    ask = partial(base.search, "Can I be reimbursed?", scope=Scope(hidden=("staff",)))
    whole = ask()
    monkeypatch.setattr(candidates, "MANY_PASSAGES", 0)
    monkeypatch.setattr(candidates, "NEAREST_PAGES", 1)
    monkeypatch.setattr(candidates, "NEAREST", 1)
    assert ask(limit=1).pages == whole.pages
    assert whole.pages[0] == "billing/refunds.md"


def test_links_to_the_heading(help_centre):
    best = help_centre.search("API rate limit", limit=1).passages
    assert [(passage.heading, passage.url) for passage in best] == [
        ("Rate limits", "https://help.example.com/developers/api#rate-limits")
    ]


def test_tells_status_codes_apart(library):
    page = "# Status {0}\n\nIf the request fails with error {0}, {1}."
    base = library.synced({"a.md": page.format(404, "check it"), "b.md": page.format(500, "wait")})
    assert [base.search(f"I get error {n}").pages[0] for n in (404, 500)] == ["a.md", "b.md"]
    assert not base.search("I get error 503").confident


def test_a_changelog_yields_to_the_page_that_explains(embedded):
    text = "# Export\n\nReports can be exported as CSV."
    base = embedded.synced({"changelog.md": text, "export.md": text})
    assert base.search("Can I export a report?").pages[0] == "export.md"


def test_a_snippet_is_cited_as_the_page_that_includes_it(embedded):
    page = "Shipping\n========\n\nWe ship daily.\n\n.. include:: fee.rst\n"
    base = embedded.synced({"shipping.rst": page, "fee.rst": "The courier fee is $4."})
    assert base.search("courier fee?").pages == ("shipping.rst",)


def test_one_long_page_leaves_room_for_five(embedded):
    long = "".join(f"## Refund rule {n}\n\nRefunds follow rule {n}.\n\n" for n in range(60))
    others = {f"{n}.md": f"Parcel {n} is blue." for n in range(5)}
    assert len(embedded.synced({"rules.md": long, **others}).search("refund rule").pages) >= 5


def test_the_current_version_comes_first_unless_another_is_asked_for(library):
    page = "# Upload limits\n\nA file may be {} MB."
    versions = {f"v{n}/limits.md": page.format(n * 10) for n in (1, 2, 9, 10)}
    removed = {
        "v1/sync.md": "# Sync\n\nTurn on turbo mode with --turbo-lanes.",
        "v10/sync.md": "# Sync\n\nFolders are copied each night.",
    }
    base = library.synced(PAGES | versions | removed)
    pages = base.search("How large may an upload be?").pages
    assert [path for path in pages if "limits" in path] == [pages[0]] == ["v10/limits.md"]
    assert base.search("How large may an upload be in v2?").pages[0] == "v2/limits.md"
    assert base.search("What is --turbo-lanes?").pages[0] == "v1/sync.md"


def test_the_askers_language_comes_first(embedded):
    base = embedded.synced(
        {
            "docs-en/refunds.md": "# Refunds\n\nYou can get a refund within 30 days of paying.",
            "docs-fr/refunds.md": "# Refunds\n\nYou can get a refund within 30 days of paying.",
            "docs-zh/refunds.md": "# 退款\n\n付款后三十天内可以申请退款。",
            "docs-zh/shipping.md": "# 配送\n\n包裹每周二从仓库发出。",
        }
    )
    chinese = base.search("怎么申请退款？")
    assert chinese.pages == ("docs-zh/refunds.md", "docs-zh/shipping.md")
    assert chinese.confident
    assert not base.search("明天北京会下雨吗？").confident
    for question in ("How do I get a refund?", "refund"):
        assert base.search(question).pages == ("docs-en/refunds.md", "docs-zh/shipping.md")


def test_a_problem_brings_its_remedy_and_steps_their_end(embedded):
    steps = "".join(
        f"{n}. Turn dial number {n} to the left until it clicks.\n" for n in range(1, 9)
    )
    base = embedded.synced(
        {
            "jam.md": "# Tray 2\n\n## Symptom\n\nThe printer jams and blinks orange."
            "\n\n## Resolution\n\nReplace the roller.",
            "safe.md": f"# The safe\n\nTo open the safe:\n\n{steps}",
        },
        chunk_size=300,
    )
    question = "My printer jams and blinks orange"
    assert base.quote(question, base.search(question)).text == "Replace the roller."
    findings = base.search("How do I open the safe?")
    assert base.quote("How do I open the safe?", findings).text.endswith(steps.strip())
    assert texts(findings).count("number 8") == 1


@pytest.mark.parametrize(
    ("one", "other", "twins"),
    [
        ("en/start.md", "zh-CN/start.md", True),
        ("start.md", "start.fr.md", True),
        ("docs/start.md", "versioned_docs/version-1.2/start.md", True),
        ("docs/start.md", "i18n/ja/docusaurus-plugin-content-docs/current/start.md", True),
        ("it/policy.md", "hr/policy.md", False),
        ("releases/1.2.md", "releases/1.3.md", False),
        ("2023/terms.md", "2024/terms.md", False),
        ("guide.md", "guide.pdf", False),
        ("releases/1.2/index.md", "billing/index.md", False),
    ],
)
def test_recognises_twins_by_path(one, other, twins):
    assert (edition_of(one, "en").twin == edition_of(other, "en").twin) is twins


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("How do I pay?", "en"),
        ("Wie kann ich mein Abo kündigen?", "de"),
        ("¿Cómo puedo cancelar mi plan?", "es"),
        ("如何在 FastAPI 中使用 OAuth2 password flow？", "zh"),
        ("返金はできますか", "ja"),
        ("Как вернуть деньги?", "ru"),
        ("ERR_42", "fr"),
    ],
)
def test_tells_languages_apart(text, language):
    assert language_of(text, usual="fr") == language
