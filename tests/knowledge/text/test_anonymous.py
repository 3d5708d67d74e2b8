from datetime import UTC, datetime

import pytest

from knowledge.text.anonymous import EVERY_LINK, anonymous, anonymous_thread
from knowledge.threads import Thread, ThreadPost

DOCS = ("https://docs.zorbo.com/",)


def cleaned(text, people=(), kept_links=()):
    return anonymous([text], people, kept_links)[0]


@pytest.mark.parametrize(
    "text",
    [
        "My colleague {Oyelaran} sees it too. Please ask {Priya}.",
        "Hi {Will}, we got it from {Ingrid van der Meer} and {J. R. Okafor}.",
        "thanks {andras}, that helped",
        "It fails for {Дмитрий Соколов} and for {王小明} too.",
        "Hi {민준 박}, 설정 화면에서 비밀번호를 다시 입력한 다음 저장 버튼을 눌러 주세요.",
        "我叫{张伟明}，无法登录。",
        "See C:\\Users\\{jdoe}\\AppData and /home/{m.rossi}/data.csv.",
        "I work at {Blue Sky Dental}. Please bill {Northwind Traders Ltd}.",
        "Send it to {14 Mill Lane, Leeds LS1 4AB} or to {Hauptstraße 5, 10115 Berlin}.",
        "It went to {12 rue de la Paix, 75002 Paris}, then to {500 Oak Drive\nAustin, TX 78701}.",
        "Write to {a.b@corp.example}, call {+44 20 7946 0958} or {(415) 555-0132}. Ask {<@U123>}.",
        "Order {48213}, invoice {INV-2024-0042}, VAT number {GB 123 4567 89}, serial {C02XK1JH}.",
        "Pay {DE89 3704 0044 0532 0130 00} for {3f2b8c1e-9d4a-4c6b-8e2f-1a2b3c4d5e6f}.",
        "It runs on {crm.northwind.co.uk} at {81.2.69.160}, see {https://northwind.example/a}.",
        "This is {Tom} from {Acme Widgets}, key {ABCD-EFGH-IJKL-MNOP}, {jo [at] acme [dot] com}.",
        "ship it to {42 wallaby way, sydney 2000} and use {sftp://files.acme.example/in}",
        "地址：{北京市朝阳区建国路88号}，电话{13812345678}。",
        "It works. Regards, {Autumn Fields}",
        "Look up {RSSMRA85T10A562S} at {Lindenstr. 2, 2093 Geras}, or try {21 3398-6305 x12}.",
        "The password is {hunter22}.",
        "Use the temporary password {Moose-Harbour-River} once. The gate code is {4471}.",
        "I reset your password for you to '{tulipBarn}', so type {SPRINGTIME} as the promo code.",
        "Our office is {Rose Cottage, Mill Lane, Little Snoring}. It is on {Harbour Road} now.",
        "It works.\n\nKind regards,\n{Sunny}\n{Head of Purchasing}\n{Green Valley Foods}",
    ],
)
def test_takes_out_what_is_in_braces(text):
    parts = text.replace("}", "{").split("{")
    assert cleaned("".join(parts)) == "(…)".join(parts[::2])


@pytest.mark.parametrize(
    "text",
    [
        "Open the Segment Editor, then export to Google Drive or Salesforce.",
        "Our Okta login fails on Ubuntu 22.04 with Python 3.11 and Firefox.",
        "I get error 0x80070005, error code 100234 and ORA-12154: could not resolve.",
        "Since version 5.2.1.4 of 2026-03-01, or 12/03/2026, it costs $12000 or 120000 EUR.",
        "The file report_2024.xlsx has 1048576 rows and 250 MB, at 512 512 300 voxels.",
        "Run `curl http://localhost:8080/health` on 192.168.1.10.",
        "```\n@property\ndef size(self):\n    return self.io\n```",
        "Go to Settings > Billing, or run npm i @angular/core.",
        "Thanks\nit works",
        "A password needs 12 characters. Reset the password in OneLogin, or see Settings.",
        "The Road ahead is clear, and the password is case-sensitive.",
        "Will this work? Mark the box, and it will ask support or an admin.",
    ],
)
def test_keeps_what_advice_needs(text):
    assert cleaned(text, ["Will Turner", "Mark Lee", "support", "admin"]) == text


@pytest.mark.slow
def test_a_german_noun_is_no_name():
    text = "Seit gestern fehlen Rechnungen, und {} sagt, dass Drucker einen Fehler zeigen."
    assert cleaned(text.format("Oyelaran")) == text.format("(…)")


def test_takes_out_known_names_in_any_spelling():
    people = {"Zoë Adeyemi", "Mark Camps", "dark_knight42", "Simple Solutions", "李娜"}
    text = "zoe, ADEYEMI and dark_knight42 of simple solutions. Mark is right, as Camps knows."
    assert cleaned(text, people) == "(…), (…) and (…) of (…). (…) is right, as (…) knows."
    assert cleaned("请让李娜看看这个问题。", people) == "请让(…)看看这个问题。"


def test_a_name_that_one_post_gives_away_goes_from_all():
    texts = ["is oyelaran_export.csv the one?", "My colleague Oyelaran made it."]
    assert anonymous(texts)[0] == "is (…)_export.csv the one?"


def test_a_shared_list_of_names_may_grow():
    people = {f"user{number}" for number in range(200)}
    assert cleaned("so does quillan", people) == "so does quillan"
    people.add("Quillan")
    assert cleaned("so does quillan", people) == "so does (…)"


def test_keeps_the_links_that_it_is_told_to():
    text = "See [the guide](https://docs.zorbo.com/Priya/1234567) and [my log](https://x.io/a_(b))."
    assert cleaned(text, kept_links=DOCS) == text.replace("[my log](https://x.io/a_(b))", "my log")
    assert cleaned(text, kept_links=EVERY_LINK) == text
    assert cleaned(text) == "See the guide and my log."
    assert cleaned("[me](mailto:a@b.co)", kept_links=EVERY_LINK) == "me"


def test_the_name_of_the_docs_host_is_no_customer():
    assert cleaned("Zorbo crashes.", ["Zorbo Support"], DOCS) == "Zorbo crashes."


def test_a_word_of_the_public_docs_stays_unless_it_is_someones_name():
    text = "Quit Lanternbox, then start Lanternbox again. My colleague Oyelaran told Priya."
    assert "Lanternbox" not in cleaned(text)
    assert anonymous([text], is_public=lambda _: True) == [
        "Quit Lanternbox, then start Lanternbox again. My colleague (…) told (…)."
    ]


def test_cleans_a_threads_title_and_posts_and_drops_its_people():
    post = ThreadPost("1", "U1", "asker", "nair here", datetime(2026, 1, 1, tzinfo=UTC))
    thread = Thread("c/1", "Refund for Priya", (post,), people=["Priya Nair"])
    thread = anonymous_thread(thread, lambda _: False)
    assert (thread.opening, thread.people) == ("Refund for (…)\n\n(…) here", ())
