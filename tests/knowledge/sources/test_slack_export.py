import json
import zipfile
from datetime import UTC, datetime

import pytest

from knowledge.config import SourceConfig
from knowledge.errors import SourceUnavailable
from knowledge.pages import Skipped
from knowledge.sources import slack_export
from knowledge.threads import Thread

DAY = 86_400
USERS = [
    {"id": "UANN", "name": "ann", "real_name": "Ann Lee", "profile": {"email": "ann@firm.test"}},
    {"id": "UBOB", "name": "bob"},
    {"id": "USAM", "name": "sam", "is_admin": True},
    {"id": "UTIA", "name": "tia", "profile": {"email": "tia@Acme.test"}},
    {"id": "UDESK", "name": "deskhand", "is_bot": True},
]
LISTS = {
    "users.json": USERS,
    "channels.json": [{"id": "CHELP", "name": "help"}, {"id": "CTEAM", "name": "team"}],
    "groups.json": [{"id": "GVIP", "name": "vip"}],
    "dms.json": [{"id": "DANN", "members": ["UANN", "UTIA"]}],
}


def ts(second):
    return f"{1_700_000_000 + second}.000100"


def said(second, user, text, root=None, **more):
    thread = {} if root is None else {"thread_ts": ts(root)}
    return {"type": "message", "ts": ts(second), "user": user, "text": text, **thread, **more}


SOLVED = [said(0, "UANN", "How do I export?", 0), said(9, "USAM", "Press Export.", 0)]


def write_export(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content if isinstance(content, str) else json.dumps(content))
    return path


def history(location, url="", **options):
    config = SourceConfig("slack_export", str(location), "past", url=url, options=options)
    return slack_export.open_history(config)


@pytest.fixture
def read(tmp_path):
    def read_export(files, lists=LISTS, **options):
        files = {"help/2023-11-14.json": files} if isinstance(files, list) else files
        found = list(history(write_export(tmp_path / "a.zip", lists | files), **options).threads())
        reasons = " ".join(f"{it.path}: {it.reason}" for it in found if isinstance(it, Skipped))
        return [it for it in found if isinstance(it, Thread)], reasons

    return read_export


def talk(threads):
    return [[(post.role, post.text) for post in thread.posts] for thread in threads]


def test_a_thread_is_gathered_from_its_days(read):
    check = [{"name": "white_check_mark", "users": ["USAM"]}]
    root = said(0, "UANN", "*Export &amp; import*\nIs it *free*?", 0, reactions=check)
    shout = said(DAY, "UBOB", "Ask <@USAM|Sam Roy>", 0, subtype="thread_broadcast") | {"root": root}
    link = "See <https://files.test/a.png?t=xoxe-1-a|this> in <#CHELP|> or <#GVIP|vip>"
    (thread,), _ = read(
        {
            "help/2023-11-14.json": [said(-5, "UANN", "joined", subtype="channel_join"), root],
            "help/2023-11-15.json": [shout, said(DAY + 1, "UDESK", "I think so.", 0), root],
            "help/2023-11-16.json": [said(2 * DAY, "USAM", link, 0, bot_id=None), shout],
        },
        url="https://acme.slack.com/",
    )
    assert talk([thread])[0] == [
        ("asker", "Is it **free**?"),
        ("member", "Ask @USAM"),
        ("staff", "See [this](https://files.test/a.png) in #help or (a channel)"),
    ]
    assert (thread.path, thread.title) == (f"help/{ts(0)}", "Export & import")
    assert (thread.place, thread.opens_in) == (f"slack:CHELP:{ts(0)}", "slack:")
    assert thread.url == "https://acme.slack.com/archives/CHELP/p1700000000000100"
    assert thread.opened_at.replace(microsecond=0) == datetime(2023, 11, 14, 22, 13, 20, tzinfo=UTC)
    assert thread.solved == "tagged"
    assert "Ann Lee" in thread.people
    assert "deskhand" not in thread.people


@pytest.mark.parametrize(
    ("record", "replies"),
    [
        (said(9, "USAM", "New", 0, edited={"ts": ts(20)}), ["New"]),
        (said(20, "USAM", "New", subtype="message_changed", original_ts=ts(9)), ["New"]),
        (said(20, "USAM", "New", subtype="message_changed", original=SOLVED[1]), ["New"]),
        (said(20, "", "", subtype="message_changed", message=said(9, "USAM", "New")), ["New"]),
        (said(20, "", "", subtype="message_deleted", deleted_ts=ts(9)), []),
        (said(20, "", "", subtype="message_deleted", original=SOLVED[1]), []),
    ],
)
def test_edits_and_deletions_win_in_any_order(read, record, replies):
    for records in ([record, *SOLVED], [*SOLVED, record]):
        assert [post.text for post in read(records)[0][0].replies] == replies


def test_what_is_left_out_is_counted(read):
    threads, reasons = read(
        {
            "help/2023-11-14.json": [
                *SOLVED,
                said(DAY, "USAM", "A reply alone", -DAY),
                said(2 * DAY, "USAM", "We are closed on Monday."),
                said(3 * DAY, "", "Build failed", bot_id="B1"),
                said(4 * DAY, "USLACKBOT", "This message was deleted.", subtype="tombstone"),
                said(5 * DAY, "USAM", "Do not post keys.", 4 * DAY),
                {"type": "message", "ts": "soon", "text": "Odd"},
            ],
            "help/2023-11-15.json": "[{",
        }
    )
    assert len(threads) == 1
    for part in ("not in the export: 2", "announcements", "notices", "writes them: 1", "15.json"):
        assert part in reasons


def test_a_form_asks_for_its_sender(read):
    fields = [{"text": "From <@UANN>", "fields": [{"title": "Problem", "value": "No login"}]}]
    form = said(0, None, "", 0, bot_id="B1", subtype="bot_message", attachments=fields)
    (thread,), _ = read([form, SOLVED[1], said(12, "UANN", "Thanks", 0)])
    assert thread.opening == "From @UANN\n**Problem**\nNo login"
    assert [(post.author, post.role) for post in thread.posts[::2]] == [("UANN", "asker")] * 2


def test_the_askers_check_mark_accepts_a_reply(read):
    check = [{"name": "heavy_check_mark", "users": ["UANN"]}]
    (thread,), _ = read([SOLVED[0], SOLVED[1] | {"reactions": check}])
    assert (thread.solved, thread.replies[0].is_answer) == ("accepted", True)


def test_only_public_channels_with_customers_are_read_unless_named(read):
    files = {f"{name}/2023-11-14.json": SOLVED for name in ("help", "vip", "DANN", "unlisted")}
    files["team/2023-11-14.json"] = [said(0, "USAM", "Lunch?", 0), said(5, "UTIA", "Yes", 0)]

    def opened(**options):
        threads = read(files, staff=("acme.test",), **options)[0]
        return {thread.path.split("/")[0]: thread.opens_in for thread in threads}

    assert opened() == {"help": "slack:"}
    assert opened(conversations=("#VIP", "@tia")) == {"vip": "slack:GVIP:", "DANN": "slack:DANN:"}
    assert opened(conversations=("CTEAM",)) == {"team": "slack:"}
    with pytest.raises(SourceUnavailable, match=r"'vpi'.* It has help, team, unlisted, vip, DANN"):
        opened(conversations=("vpi",))


@pytest.mark.parametrize(
    "lists",
    [
        {"groups.json": [{"id": "CHELP", "name": "help"}]},
        {"groups.json": [{"id": "CHELP", "name": "renamed"}]},
        {"channels.json": [{"id": "CHELP", "name": "help", "is_private": True}]},
        {"channels.json": [{"id": "CHELP", "name": "help", "is_ext_shared": True}]},
    ],
)
def test_any_sign_of_privacy_keeps_a_channel_out(read, lists):
    threads, reasons = read(SOLVED, LISTS | lists)
    assert not threads
    assert "name it in conversations" in reasons


def test_staff(read):
    records = [said(0, "UTIA", "Is 2.0 out?", 0), said(5, "UBOB", "Yes", 0)]
    assert not read(records)[0][0].opened_by_staff
    for name in ("UTIA", "@Tia", "@acme.test", "tia@acme.test"):
        assert read(records, staff=(name,))[0][0].opened_by_staff
    with pytest.raises(SourceUnavailable, match="staff has 'tina'"):
        read(records, staff=("tina",))


def test_a_reply_outside_a_thread_is_joined_only_where_that_is_clear(read):
    threads, _ = read(
        [
            said(0, "UANN", "Hello"),
            said(5, "UANN", "Where are invoices?"),
            said(60, "USAM", "Under Billing."),
            said(DAY, "UANN", "Is there an API?"),
            said(DAY + 5, "UBOB", "Is there an app?"),
            said(DAY + 60, "USAM", "No."),
            said(2 * DAY, "UBOB", "Can I pay yearly?"),
            said(2 * DAY + 60, "USAM", "<!here> We are down."),
        ]
    )
    assert talk(threads) == [
        [("asker", "Hello"), ("asker", "Where are invoices?"), ("staff", "Under Billing.")],
        [("asker", "Is there an API?")],
        [("asker", "Is there an app?")],
        [("asker", "Can I pay yearly?")],
    ]


def test_a_dm_is_cut_at_a_days_silence(read):
    records = [said(0, "UANN", "A?"), said(9000, "UTIA", "A."), said(3 * DAY, "UANN", "B?")]
    threads, _ = read({"DANN/2023-11-14.json": records}, conversations=("DANN",), staff=("tia",))
    assert talk(threads) == [[("asker", "A?"), ("staff", "A.")], [("asker", "B?")]]


def test_grid_keeps_its_workspaces_apart(read):
    lists = {"org_users.json": [{"id": "USAM", "enterprise_user": {"is_admin": True}}]}
    files = {}
    for team, listed in {"a": "channels", "b": "channels", "c": "groups"}.items():
        files[f"teams/{team}/{listed}.json"] = [{"id": f"C{team}", "name": "help"}]
        files[f"teams/{team}/help/2023-11-14.json"] = SOLVED
    threads, _ = read(files, lists)
    assert [thread.path for thread in threads] == [f"help/{ts(0)}", f"help-Cb/{ts(0)}"]
    assert threads[0].replies[0].role == "staff"


def test_a_wrapped_or_unzipped_export_reads_the_same(read, tmp_path):
    files = LISTS | {"help/2023-11-14.json": SOLVED}
    wrapped = {f"Acme export/{name}": content for name, content in files.items()}
    wrapped["__MACOSX/Acme export/help/._2023-11-14.json"] = "\0"
    assert read(wrapped, {}) == (clean := read(files))
    zipfile.ZipFile(tmp_path / "a.zip").extractall(tmp_path / "out")
    folder = history(tmp_path / "out")
    assert list(folder.threads()) == clean[0]
    before = folder.stamp()
    (tmp_path / "out/help/2023-11-15.json").write_text("[]")
    assert folder.stamp() != before


def test_files_that_cannot_be_read(read, tmp_path, monkeypatch):
    with pytest.raises(SourceUnavailable, match="No such file"):
        history(tmp_path / "none.zip").stamp()
    (tmp_path / "text.zip").write_text("Text")
    with pytest.raises(SourceUnavailable, match=r"not a \.zip"):
        list(history(tmp_path / "text.zip").threads())
    with pytest.raises(SourceUnavailable, match="no Slack export"):
        read(SOLVED, {})
    with pytest.raises(SourceUnavailable, match=r"line 1 of groups\.json"):
        read(SOLVED, LISTS | {"groups.json": "[{"})
    monkeypatch.setattr(slack_export, "MAX_ARCHIVE_BYTES", 100)
    with pytest.raises(SourceUnavailable, match="too large"):
        read(SOLVED)
