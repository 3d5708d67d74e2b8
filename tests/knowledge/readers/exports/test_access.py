import csv
import io
import json

import pytest
import yaml
from openpyxl import Workbook

from knowledge.errors import Unpublished
from knowledge.readers.dispatch import read_unlimited
from knowledge.readers.includes import Includes

SHOWN = "Parking costs $4 a day."


def read(name, content):
    content = content if isinstance(content, bytes) else content.encode()
    return read_unlimited(content, Includes(name, lambda *_: None))


def as_csv(records):
    saved = io.StringIO()
    csv.writer(saved).writerows([records[0], *(it.values() for it in records)])
    return saved.getvalue()


def as_workbook(records):
    book, saved = Workbook(), io.BytesIO()
    for row in [records[0], *(it.values() for it in records)]:
        book.active.append(list(row))
    book.save(saved)
    return saved.getvalue()


def pair(field, public, closed, title="title", body="body", **same):
    return [
        {title: "Old", body: "The secret price is $9 a day.", **same, field: closed},
        {title: "Parking", body: SHOWN, **same, field: public},
    ]


FLAT = [
    pair("workflow_state", "published", "outdated", "short_description", "text"),
    pair("Workflow", "Published", "Pending retirement", "Short description", "Article body"),
    pair("can_read_user_criteria", "", "Service desk", workflow_state="published"),
    pair("roles", "public", "itil", sys_id="7"),
    pair("Status", "Live", "Sunset"),
    pair("IsVisibleInCsp", True, False),
    pair("ISVISIBLEINPKB", "true", "false", "TITLE", "ANSWER__C", ISVISIBLEINCSP="false"),
    pair("kb_knowledge_base", "Internal transfers", "IT (internal)"),
    pair("publicAccessRulesEnabled", False, True),
    pair("Archived", False, True, "Name", "Post Body"),
    pair("isdeleted", False, True),
    pair("Audience", "Drivers, Support team", "Support team", "Question", "Answer"),
    pair("active", True, False),
    pair("valid_to", "2999-01-01", "2020-01-01"),
    pair("Expiry date", 99999, 44280),
    pair("permission", "ALL", "AGENTS", body="answer", latestVersionStatus="Draft"),
    pair("Permission", "All Users", "Registered Users", body="Answer", Status="Published"),
    pair("PublishStatus", "Online", "Archived", "Title", "Answer__c", ValidationStatus="None yet"),
    pair("PublishStatus", "Online", "Draft", "Title", "Resolution__c", IsLatestVersion=False),
    pair("IsVisibleInPkb", True, False, IsVisibleInApp=True, IsVisibleInCsp=False),
    pair("Access", "Public", "Single sign on required", "Article title", "Article body"),
    pair("Visible to", "Everyone", "Tier two", id=1, permission_group_id=5),
    pair("folder_visibility", 1, 4, status=2),
    pair("status", 3, 0, body="html_content", id="a"),
    pair("status", "current", "historical", id="1"),
    pair("status", "Published", "Approved"),
    pair("status", "Published", ""),
    pair("Status", "Approved", "With legal", "Question", "Answer"),
    pair("Status", "Veröffentlicht", "Entwurf"),
    pair("status", "publish", "pending", comment_status="closed"),
    pair("audience", "Agents, Customers", "Agents, Partners", id=1),
    pair("Reach", "External", "Staff"),
    pair("tags", "cars", "cars, internal-only"),
    pair("Show in portal", "Yes", "No"),
    pair("archivedAt", None, "2024-03-05T10:00:00Z"),
    pair("publishedAt", "2024-03-05T10:00:00Z", None),
    pair("post_password", "", "secret"),
]
RESTRICTED = {"read": {"operation": "read", "restrictions": {"group": {"results": [{"id": "a"}]}}}}
ONLY_EDITING = {"read": {"restrictions": {"group": {"results": []}}}, "update": RESTRICTED["read"]}
NESTED = [
    pair("restrictions", ONLY_EDITING, RESTRICTED, id=1),
    pair("status", {"name": "Published"}, {"name": "Parked"}, author={"status": "gone"}),
    pair("folder", {"visibility": 1}, {"visibility": 3}),
    pair("metadata", {"audience": ["customers"]}, {"audience": ["support"]}, id=1),
    pair("access", {"public": True}, {"public": False}),
    pair("draft", None, True) + pair("draft", {"title": "New", "body": "secret"}, True),
    [
        {"id": at, "permission": it.pop("permission"), "translation": it}
        for at, it in enumerate(pair("permission", "ALL", "PARTNERS"))
    ],
]


def assert_only_the_public_one(document):
    assert SHOWN in str(document.sections)
    assert "secret" not in str(document)
    assert document.omitted.startswith("read in part")


@pytest.mark.parametrize("records", FLAT, ids=lambda it: "=".join(map(str, [*it[0].items()][-1])))
def test_an_article_is_read_only_if_it_is_known_to_be_public(records):
    assert_only_the_public_one(read("a.csv", as_csv(records)))
    assert_only_the_public_one(read("a.json", json.dumps({"status": "fine", "data": records})))
    assert_only_the_public_one(read("a.yml", yaml.safe_dump(records)))


@pytest.mark.parametrize("records", NESTED, ids=lambda it: [*it[0]][-1])
def test_a_status_or_permission_may_be_nested(records):
    assert_only_the_public_one(read("a.json", json.dumps(records)))


def test_articles_under_unknown_column_names():
    records = pair("Status", "Published", "Superseded", "Topic", "Guidance")
    assert_only_the_public_one(read("a.xlsx", as_workbook(records)))


def test_the_reason_names_the_field_and_its_value():
    records = pair("Permission", "ALL", "DEALERS", id=1)
    assert read("a.csv", as_csv(records)).omitted.endswith("1 where Permission is “DEALERS”")
    with pytest.raises(Unpublished, match="1 where Permission is “DEALERS”"):
        read("a.csv", as_csv(records[:1]))


def test_an_export_is_read_again_when_an_article_expires():
    records = pair("valid_to", "2998-12-31", "2999-06-01")
    assert read("a.json", json.dumps(records)).front.due == "2999-01-01"


@pytest.mark.parametrize(
    "table",
    [
        "Feature,Description,Status\nSync,Keeps two laptops the same.,Live\nFax,kept,Retired",
        "Feature,Description,Status\nSync,Keeps two laptops the same.,Beta\nFax,kept,Draft",
        "Title,Description,Status\nSync,Keeps two laptops the same.,Beta\nFax,kept,Planned",
        "ID,Item,Details,Status\n1,Mug,<p>It holds a pint.</p>,In stock\n2,kept,,Sold out",
        "ID,Name,Status\n1,Paris,Online\n2,kept,Offline",
        "Code,Status,Meaning\nA,Published,Anyone can see your listing.\nB,Draft,kept",
        "Status,Description\nPublished,Anyone can see your listing.\nArchived,kept",
        "Action,Description,Permission\nView,Opens any of the reports.,All\nDelete,kept,Agents",
        "Problem,Solution,Status\nNo sound,Plug the speaker in again.,Fixed\nNo light,kept,Open",
        "Question,Answer,State\nTax?,None.,Oregon\nTax?,kept,Ohio",
        "Question,Answer,Audience\nMarks?,Weekly.,Parents\nMarks?,kept,Teachers",
        "Question,Answer,Category\nWho?,Anyone.,Public\nBots?,kept,Agents\nPay?,Yes.,Billing",
        "Name,Text,Status\nSync,Keeps two laptops the same.,Beta\nFax,kept,Planned",
    ],
    ids=lambda it: it.partition("\n")[0],
)
def test_an_ordinary_table_is_read_whole(table):
    document = read("a.csv", table)
    assert "kept" in str(document.sections)
    assert not document.omitted


def test_features_in_front_matter_may_have_any_status():
    page = "---\nfeatures:\n- {id: 1, title: Fax, details: kept, status: beta}\n---\nHello."
    assert "kept" in str(read("a.md", page).sections)
