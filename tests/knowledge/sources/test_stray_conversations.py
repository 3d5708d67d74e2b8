import csv
import io
import json
import zipfile

import pytest
from openpyxl import Workbook

from knowledge.errors import Unpublished
from knowledge.readers.exports import archives
from knowledge.readers.histories.strays import without_tickets
from knowledge.readers.limits import MAX_TEXT_BYTES
from knowledge.readers.separated import csv_rows
from knowledge.sources.folder import FolderSource
from tests.knowledge.sources.test_slack_export import LISTS, SOLVED, write_export
from tests.knowledge.sources.test_tickets import DESKS, SHEET

EXPORT = LISTS | {"help/2023-11-14.json": SOLVED, "help/attachments/invoice.txt": "Ann Lee"}


def listed(root):
    listing = FolderSource(root).scan()
    assert not listing.skipped
    assert all('kind = "slack_export"' in file.reason for file in listing.left_out)
    return list(listing.stamps), [file.path for file in listing.left_out]


def test_a_slack_export_is_skipped_as_one(tmp_path, monkeypatch):
    (tmp_path / "a.md").write_text("Text")
    with zipfile.ZipFile(write_export(tmp_path / "slack.zip", EXPORT)) as archive:
        archive.extractall(tmp_path / "old")
        archive.extractall(tmp_path)
    assert listed(tmp_path) == (["a.md"], ["channels.json", "old", "slack.zip"])
    monkeypatch.setattr(archives, "MAX_ARCHIVED_FILES", 2)
    (tmp_path / "slack.zip").rename(tmp_path / "large.zip")
    assert listed(tmp_path) == (["a.md"], ["channels.json", "large.zip", "old"])


@pytest.mark.parametrize(
    "content",
    [
        SHEET,
        *DESKS.values(),
        "Customer,Question,Answer\nAnn Lee,Refund?,This once.\n",
        "Date,Name,Subject,Reply\n2024-03-01,Ann Lee,Refund,This once.\n",
        "Id,Requester,Subject,Status\n1,Ann,Refund,Solved\n",
        "Email,Message,Date\nann@a.test,Refund me.,2024-03-01\n",
    ],
)
def test_tickets_are_recognised(content):
    with pytest.raises(Unpublished, match='kind = "tickets"'):
        without_tickets(csv_rows(content.encode()))


@pytest.mark.parametrize(
    "content",
    [
        "ID,Question,Answer,Date,Status,Author\n1,Refunds?,In 30 days.,2024-03-01,Live,Sam Roy\n",
        "Question,Answer,Contact email\nRefunds?,In 30 days.,billing@us.test\n",
        "Customer,Question,Answer\nEnterprise,SSO?,Yes.\nAll,Refunds?,In 30 days.\n",
        "Ticket,Description,Price\nDay pass,One day in the park,30\n",
        "Ticket ID,Name,Description,Price\nT1,Day Pass,One day in the park,30\n",
        "Issue key,Summary,Description,Status,Solution\nA-1,Slow,It is slow.,Open,Wait.\n",
        "Title,Body,Created at,Author email\nRefunds,In 30 days.,2024-03-01,sam@us.test\n",
        "Name,Email,Description\nSam Roy,sam@us.test,Head of sales\n",
        "Code,Message,Solution\nE12,Disk full,Free some space.\n",
        "Customer,Description\nFirm GmbH,Halved its costs with us.\n",
    ],
)
def test_other_sheets_are_read(content):
    assert list(without_tickets(csv_rows(content.encode()))) == list(csv_rows(content.encode()))


@pytest.mark.slow
def test_each_format_leaves_the_index(library):
    base = library.synced({"a.md": "Text", "t.csv": "Question,Answer\nWhere?,In Billing.\n"})
    book, saved = Workbook(), io.BytesIO()
    for row in csv.reader(io.StringIO(SHEET)):
        book.active.append(row)
    book.save(saved)
    library.write(
        {
            "t.csv": SHEET,
            "t.xlsx": saved.getvalue(),
            "t.json": json.dumps(list(csv.DictReader(io.StringIO(SHEET)))),
            "large.csv": SHEET * (MAX_TEXT_BYTES // len(SHEET) + 1),
            "2023-11-14.json": json.dumps(SOLVED),
        }
    )
    report = base.sync()
    assert report.removed == ("t.csv",)
    assert not report.added
    assert ["[[sources]]" in file.reason for file in report.skipped] == [True] * 5
