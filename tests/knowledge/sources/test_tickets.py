from datetime import UTC, datetime

import pytest

from knowledge.config import SourceConfig
from knowledge.errors import SourceUnavailable
from knowledge.pages import Skipped
from knowledge.sources.tickets import Options, open_history
from knowledge.threads import Thread

SHEET = """\
Ticket #,Date,Customer,Email,Company,VAT number,Subject,Question,Answer,Internal notes,Status,Rating
7,2024-03-01,Ann Lee,Ann@Firm.test,Firm GmbH,DE123456789,Invoices,Where?,In Billing.,SECRET,Solved,
../8,2024-03-02,Bob Roy,bob@b.test,,,API,Is there one?,Yes.,,Open,Good
"""
TALK = [("asker", "Where?"), ("staff", "In Billing.")]
# In each, the customer asks, staff write a note and then reply.
DESKS = {
    "zendesk": """\
Id,Requester email,Subject,Description,Created at,Comment author email,Comment body,Comment public
1,a@a.test,Hi,Where?,2024-03-01 10:00,a@a.test,Where?,true
1,a@a.test,Hi,Where?,2024-03-01 10:00,s@us.test,SECRET,false
1,a@a.test,Hi,Where?,2024-03-01 10:00,s@us.test,In Billing.,true
""",
    "freshdesk": """\
ticket_id,created_at,from_email,incoming,private,body,body_text
1,2024-03-01T10:00:00Z,a@a.test,true,,<div>Where?</div>,Where?
1,2024-03-01T11:00:00Z,s@us.test,false,,<div>SECRET</div>,SECRET
1,2024-03-01T12:00:00Z,s@us.test,false,false,<div>In Billing.</div>,In Billing.
""",
    "intercom, newest first": """\
conversation_id,part_type,author_type,author_email,created_at,body
1,comment,admin,s@us.test,1709294400,<p>In Billing.</p>
1,note,admin,s@us.test,1709290800,<p>SECRET</p>
1,comment,bot,,1709287201,<p>We will be with you soon.</p>
1,comment,user,a@a.test,1709287200,<p>Where?</p>
""",
    "help scout": """\
Conversation ID,Thread ID,Type,Customer Email,Created At,Body
1,11,customer,a@a.test,1 Mar 2024 10:00,Where?
1,12,note,a@a.test,1 Mar 2024 11:00,SECRET
1,13,message,a@a.test,1 Mar 2024 12:00,In Billing.
""",
    "jira": """\
Summary,Issue key,Issue id,Resolution,Reporter,Created,Description,Comment,Comment
Hi,A-1,10001,Done,a@a.test,01/Mar/24 10:00 AM,Where?,01/Mar/24 1:00 PM;5b10;In Billing.,
""",
    "hubspot": """\
Record ID,Ticket name,Create date,Associated Contact,Ticket description,Notes,Resolution
1,Hi,2024-03-01 10:00,Ann (a@a.test),Where?,SECRET,In Billing.
""",
    "by hand, with merged cells": """\
Our tickets;;;;
;;;;
Ticket;Date;From;Visibility;Message
1;01.03.2024;a@a.test;Public;Where?
;01.03.2024;s@us.test;Team?;SECRET
;01.03.2024;s@us.test;Public;In Billing. Internal note: SECRET
""",
}


@pytest.fixture
def read(tmp_path):
    def read_tickets(content, **options):
        file = tmp_path / "t.csv"
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        found = list(open_history(SourceConfig("tickets", str(file), options=options)).threads())
        reasons = " ".join(it.reason for it in found if isinstance(it, Skipped))
        return [it for it in found if isinstance(it, Thread)], reasons

    return read_tickets


def talk(thread):
    return [(post.role, post.text) for post in thread.posts]


def test_a_row_for_each_ticket(read):
    (first, second), reasons = read(SHEET)
    assert (first.path, first.title, talk(first)) == ("tickets/7", "Invoices", TALK)
    assert (first.solved, second.solved) == ("tagged", "confirmed")
    assert first.posts[0].author == "ann@firm.test"
    assert {"Ann Lee", "Firm GmbH", "DE123456789", "Bob Roy"} <= set(first.people)
    assert "Invoices" not in first.people
    assert second.path.removeprefix("tickets/").isalnum()
    assert not reasons
    assert read(SHEET.upper().replace(",", "\t").encode("utf-16"))[0][0].title == "INVOICES"


@pytest.mark.parametrize("desk", DESKS)
def test_help_desks(read, desk):
    (thread,), _ = read(DESKS[desk])
    assert talk(thread) == TALK
    assert thread.posts[0].author == "a@a.test"
    assert str(thread.opened_at.date()) == "2024-03-01"


def test_a_spreadsheets_numbers(read):
    (thread,), _ = read("Id,Question,Answer,CSAT\n7.0,Where?,Here.,4\nTotal,,,9\n")
    assert (thread.path, thread.solved) == ("tickets/7", "confirmed")


def test_notes_are_read_if_named(read):
    named = [
        (SHEET, "internal notes"),
        (DESKS["zendesk"], "Comment public"),
        (DESKS["help scout"], "note"),
    ]
    for content, name in named:
        assert ("staff", "SECRET") in talk(read(content, notes=(name,))[0][0])
    with pytest.raises(SourceUnavailable, match="notes has 'Memo'"):
        read(SHEET, notes=("Memo",))


def test_a_service_desk_does_not_mark_its_notes(read):
    content = DESKS["jira"].replace("Issue id", "Custom field (Request Type)")
    with pytest.raises(SourceUnavailable, match=r'notes = \["Comment"\]'):
        read(content)
    assert talk(read(content, notes=("Comment",))[0][0]) == TALK


def test_internal_tickets_stay_out(read):
    threads, reasons = read("Question,Answer,Private\nA?,A.,\nB?,B.,x\nC?,C.,maybe\n")
    assert [thread.opening for thread in threads] == ["A?"]
    assert "tickets left out as internal, by 'Private'" in reasons
    assert not read(DESKS["zendesk"].replace("Where?,true", "Where?,false"))[0]


def test_a_colleague_of_the_asker_is_not_staff(read):
    (thread,), _ = read(DESKS["zendesk"].replace("s@us.test,In", "boss@a.test,In"))
    assert [(post.role, post.author) for post in thread.replies] == [("member", "boss@a.test")]


def test_ambiguous_columns_are_named(read):
    content = "Description,Question,Ours\nBilling,Where?,In Billing.\n"
    with pytest.raises(SourceUnavailable, match="'Description' or 'Question'; name one"):
        read(content)
    assert "no column seems to hold replies" in read(content, columns={"question": "Question"})[1]
    assert talk(read(content, columns={"question": "question", "answer": "Ours"})[0][0]) == TALK
    with pytest.raises(SourceUnavailable, match="no column 'Q1' for question, only 'Description'"):
        read(content, columns={"question": "Q1"})
    with pytest.raises(SourceUnavailable, match="who wrote each message"):
        read("Ticket,Message\n1,Where?\n1,In Billing.\n")
    with pytest.raises(ValueError, match="has quest in columns"):
        Options(columns={"quest": "A"})


@pytest.mark.parametrize(
    "cell",
    [
        "<p>In Billing.</p><div class='gmail_quote'>OLD</div>",
        "&lt;p&gt;In Billing.&lt;/p&gt;",
        "In Billing.\n\nOn 1 Mar 2024, Ann <\na@a.test> wrote:\n> OLD",
        "On 1 Mar 2024, Ann wrote:\n> OLD\n\nIn Billing.",
        "In Billing.\n\nAm 01.03.2024 schrieb Ann:\nOLD",
        "In Billing.\n________\nFrom: Ann\nSent: Friday\nOLD",
        "<div>In Billing.</div><hr><p><b>From:</b> Ann<br><b>Sent:</b> Friday</p><p>OLD</p>",
        "In Billing.\n-----Original Message-----\nOLD",
        "In Billing.\n##- Please type your reply above this line -##\nOLD",
        "In Billing.\n-- \nSam Roy\n1 High Street",
    ],
)
def test_quoted_mail_is_dropped(read, cell):
    assert talk(read(f'Question,Answer\nWhere?,"{cell}"\n')[0][0]) == TALK


def test_markup_and_headers_that_a_customer_asks_about_stay(read):
    text = "Why is <b>x</b> lost?\n```\nFrom: a\nTo: b\n```\nSee ?a=1&copy=2"
    assert read(f'Question,Answer\n"{text}",No idea.\n')[0][0].opening == text


def dated(*dates):
    rows = (f'"{date}",Question {at}?,Yes.\n' for at, date in enumerate(dates))
    return "Date,Question,Answer\n" + "".join(rows)


@pytest.mark.parametrize(
    "dates",
    [
        ["2024/03/01 12:00"],
        ["March 1st, 2024 at 12pm"],
        ["Fri, 01 Mar 2024 14:00:00 GMT+2"],
        ["45352.5"],
        ["1709294400000"],
        ["2024年3月1日 12:00"],
        ["01/03/2024 12:00", "13/03/2024"],
        ["3/1/24 12:00 PM", "3/13/24"],
    ],
)
def test_dates(read, dates):
    assert read(dated(*dates))[0][0].opened_at == datetime(2024, 3, 1, 12, tzinfo=UTC)


def test_doubtful_dates(read):
    with pytest.raises(SourceUnavailable, match=r"'01/03/2024' may begin .* day_first"):
        read(dated("01/03/2024"))
    assert read(dated("01/03/2024"), day_first=False)[0][0].opened_at.month == 1
    threads, reasons = read(dated("", "1 March", "2024-03-01"))
    assert len(threads) == 2
    assert "given the file's" in reasons
    assert "'1 March' can't be read" in reasons


def test_files_that_cannot_be_read(read):
    for content, cause in [
        ("", "empty"),
        (b"PK\x03\x04", "save the tickets as CSV"),
        ('Question,Answer\n"A?,A.\n', "line 2 has a quotation mark"),
        ("Plan,Price\nPro,5\n", "no column seems to hold questions; of 'Plan', 'Price'"),
    ]:
        with pytest.raises(SourceUnavailable, match=cause):
            read(content)
    threads, reasons = read("Question,Notes,Answer\nA?,,A.\nB?,Rude, SECRET,B.\n")
    assert len(threads) == 1
    assert "more cells than the header" in reasons
