"""Makes threads of a table that has a row for each ticket, or for each message."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from knowledge.errors import Unreadable
from knowledge.readers.histories.mail import message_text
from knowledge.readers.histories.ticket_columns import Columns
from knowledge.readers.histories.ticket_dates import is_day_first, moment
from knowledge.readers.histories.ticket_marks import Marks, Side
from knowledge.readers.prose import one_line
from knowledge.readers.tables import Row
from knowledge.threads import Role, Solved, Thread, ThreadPost

_JIRA_COMMENT = re.compile(r"(\d[^;\n]{5,30}\d:\d\d[^;\n]{0,10});([^;\n]{0,130});(.*)", re.DOTALL)
_JIRA_MENTION = re.compile(r"\[~[^\]\n]{1,140}\]")
_ADDRESS = re.compile(r"[\w.+'-]{1,64}@[\w-]+(?:\.[\w-]+)+")
_NOTE_IN_TEXT = re.compile(
    r"[\[(](?:internal|private)(?: note| comment| only)?[\]):]"
    r"|(?:^|(?<=[.!?] ))\**(?:internal(?: note| comment| only)?|private (?:note|comment))\**:",
    re.IGNORECASE | re.MULTILINE,
)
_SAFE_ID = re.compile(r"[A-Za-z0-9][\w-]{0,63}", re.ASCII)
_HOW_TO_NAME = 'as in columns = { %s = "NAME" }'


@dataclass(frozen=True)
class _Said:
    cell: str
    date: str
    side: Side
    authors: tuple[str, ...]
    """The address, id and name that the row gives, the best first."""
    is_internal: bool


class TicketReader:
    """Raises `Unreadable` where the table is ambiguous."""

    def __init__(
        self, columns: Columns, notes: Sequence[str], day_first: bool | None, saved: datetime
    ) -> None:
        """`saved` is the date of tickets that have none."""
        self.remarks: Counter[str] = Counter()
        """What was left out or assumed, and for how many."""
        self._columns, self._saved = columns, saved
        self._marks = Marks(columns, notes)
        self._at = {it: columns.every(it) for it in ("requester", "author", "agent", "date")}
        self._at |= {it: columns.best(it)[:1] for it in ("id", "subject", "message_date")}
        self._at["answer_date"] = columns.best("answer_date")
        self._choose_texts(notes)
        dated = self._at["date"] + self._at["message_date"] + self._at["answer_date"]
        dates = [value for at in dated for value in columns.values(at)]
        comments = (value for at in self._at["message"] for value in columns.values(at))
        dates += [found[1] for found in map(_JIRA_COMMENT.match, comments) if found]
        self._day_first = is_day_first(dates, day_first)
        self._people = columns.people()
        writers = (it for at in self._at["author"] for it in columns.values(at))
        self._has_firms = len(_domains(writers)) > 1
        self._unread_date = ""

    def threads(self) -> Iterator[Thread]:
        for name, rows in self._tickets().items():
            try:
                if thread := self._thread(name, rows):
                    yield thread
            except Unreadable as reason:
                self.remarks[f"left out, since {reason}"] += 1

    def _choose_texts(self, notes: Sequence[str]) -> None:
        columns, marks = self._columns, self._marks
        question, message, answer = map(columns.best, ("question", "message", "answer"))
        noted = []
        for name in notes:
            if not (columns.named(name) or marks.has_value(name)):
                raise Unreadable(
                    f"notes has {name!r}, which is neither a column nor a mark of internal rows. "
                    f"Its columns are {columns.listed}"
                )
            noted += [at for at in columns.named(name) if at not in marks.columns]
        ids = [value for at in self._at["id"] for value in columns.values(at)]
        is_row_a_message = bool(ids) and len(set(ids)) < len(columns.rows)
        is_jira = any(_JIRA_COMMENT.match(it) for at in message for it in columns.values(at)[:1])
        if is_jira:
            if self._is_service_desk() and not (set(message) & set(noted) or marks.columns):
                raise Unreadable(
                    "Jira Service Management doesn't mark its internal comments; to read them "
                    f'all, give the source notes = ["{columns.names[message[0]]}"]'
                )
        elif not question and (answer or not is_row_a_message):
            question, message = self._only("question", message), []
        elif "message" in columns.given or (is_row_a_message and not answer):
            message = self._only("message", message)
            if message and not self._tells_authors():
                how = _HOW_TO_NAME % "author"
                raise Unreadable(f"no column says who wrote each message; name it, {how}")
        elif answer or not (marks.columns or self._at["author"]):
            message = []  # "Comments" beside a question may be staff's own.
        if not (question or message or self._at["subject"]):
            how = _HOW_TO_NAME % "question"
            raise Unreadable(
                f"no column seems to hold questions; of {columns.listed}, name one, {how}"
            )
        answer = [at for at in dict.fromkeys(answer + noted) if at not in message]
        if not (answer or message):
            how = _HOW_TO_NAME % "answer"
            remark = f"unanswered, since no column seems to hold replies; name one, {how}"
            self.remarks[remark] = len(columns.rows)
        self._at |= {"question": self._only("question", question), "message": message}
        self._at["answer"] = answer

    def _only(self, field: str, found: list[int]) -> list[int]:
        """Of `body` and `body_text`, one is enough."""
        keys = self._columns.keys
        if (
            len({re.sub("text|html|plain", "", keys[at]) for at in found}) > 1
            and field not in self._columns.given
        ):
            names = " or ".join(repr(self._columns.names[at]) for at in found)
            raise Unreadable(f"the {field} may be in {names}; name one, {_HOW_TO_NAME % field}")
        return found if field in self._columns.given else found[:1]

    def _is_service_desk(self) -> bool:
        return any(
            ("requesttype" in name and self._columns.values(at))
            or (name == "projecttype" and "service_desk" in self._columns.values(at))
            for at, name in enumerate(self._columns.keys)
        )

    def _tells_authors(self) -> bool:
        if not self._at["author"]:
            # Beside messages, a "Name" or "Email" that changes within a ticket is the writer's.
            tickets = self._tickets().values()
            for at in list(self._at["requester"]):
                if any(len({row[at] for row in rows} - {""}) > 1 for rows in tickets):
                    self._at["requester"].remove(at)
                    self._at["author"].append(at)
        return bool(self._at["author"]) or any(map(self._marks.side, self._columns.rows))

    def _tickets(self) -> dict[str, list[Row]]:
        tickets = defaultdict(list)
        name = ""
        for row in self._columns.rows:
            given = self._cell(row, "id").lstrip("#' ")
            given = re.sub(r"^(\d+)[.,]0+$", r"\1", given)  # As a spreadsheet shows a number.
            # Merged cells leave the id on a ticket's first row alone.
            opening = self._cell(row, "subject") + self._cell(row, "question")
            if given or opening or not (name and self._at["id"]):
                whole = given or opening + self._cell(row, "requester") + self._cell(row, "message")
                is_safe = _SAFE_ID.fullmatch(given)
                name = given if is_safe else hashlib.sha256(whole.encode()).hexdigest()[:16]
            tickets[name].append(row)
        return tickets

    def _cell(self, row: Row, field: str) -> str:
        return next((row[at] for at in self._at.get(field, ()) if row[at]), "")

    def _who(self, row: Row, field: str) -> tuple[str, ...]:
        cells = [row[at] for at in self._at[field] if row[at]]
        addresses = (found[0].lower() for cell in cells if (found := _ADDRESS.search(cell)))
        return (*addresses, *cells)

    def _said(self, row: Row) -> Iterator[_Said]:
        is_internal, opened = self._marks.is_internal(row), self._cell(row, "date")
        sent = self._cell(row, "message_date")
        if question := "\n\n".join(row[at] for at in self._at["question"] if row[at]):
            asker = self._who(row, "requester")
            if self._at["message"]:  # Then the row's marks and author are those of its message.
                yield _Said(question, opened or sent, "customer", asker, False)
            else:
                asker = asker or self._who(row, "author")
                yield _Said(question, opened or sent, "customer", asker, is_internal)
        for cell in (row[at] for at in self._at["message"] if row[at]):
            if jira := _JIRA_COMMENT.match(cell):
                text = _JIRA_MENTION.sub("@someone", jira[3])
                yield _Said(text, jira[1], "", (jira[2].strip(),), is_internal)
            else:
                side, authors = self._marks.side(row), self._who(row, "author")
                yield _Said(cell, sent or opened, side, authors, is_internal)
        for cell in (row[at] for at in self._at["answer"] if row[at]):
            date = self._cell(row, "answer_date") or sent
            yield _Said(cell, date, "staff", self._who(row, "agent"), is_internal)

    def _in_order(self, rows: list[Row]) -> list[_Said]:
        said = [it for row in rows for it in self._said(row)]
        if not any(self._cell(row, "question") for row in rows):
            times = {it.date: moment(it.date, self._day_first) for it in said}
            if all(times.values()):
                said.sort(key=lambda it: times[it.date] or self._saved)
            # The subject may be all that the customer wrote.
            if self._at["question"] or not self._at["message"]:
                asker, opened = self._who(rows[0], "requester"), self._cell(rows[0], "date")
                is_internal = all(map(self._marks.is_internal, rows))
                said.insert(0, _Said("", opened, "customer", asker, is_internal))
        return [it for it in said if it.side != "bot"]

    def _thread(self, name: str, rows: list[Row]) -> Thread | None:
        said = self._in_order(rows)
        title = one_line(
            message_text(next(filter(None, (self._cell(it, "subject") for it in rows)), ""))
        )
        if not said or not (title or said[0].cell):
            self.remarks["left out, since they have no question"] += bool(said[1:])
            return None
        first = said[0]
        hidden = {it.cell for it in said if it.is_internal}
        if any(map(self._marks.is_spam, rows)):
            self.remarks["left out as spam or deleted"] += 1
            return None
        why = f"left out as internal, by {self._marks.listed}; to read them, name that in notes"
        if first.is_internal or first.cell in hidden:
            self.remarks[f"tickets {why}"] += 1
            return None
        self.remarks[f"messages {why}"] += len(hidden)
        requester = tuple(it for row in rows for it in self._who(row, "requester"))
        by_staff = first.side == "staff"
        asker = requester if by_staff else (*requester, *first.authors)
        posts = self._posts(name, [it for it in said if not it.is_internal], asker, rows[0])
        solved: Solved = "tagged" if any(map(self._marks.is_solved, rows)) else ""
        solved = "confirmed" if any(map(self._marks.is_rated_good, rows)) else solved
        path = f"tickets/{name}"
        return Thread(path, title, posts, solved, people=self._people, opened_by_staff=by_staff)

    def _posts(
        self, name: str, said: list[_Said], asker: tuple[str, ...], row: Row
    ) -> tuple[ThreadPost, ...]:
        """A ticket's description is often repeated, in each row and as its first message."""
        author = next((it for it in asker if _ADDRESS.fullmatch(it)), next(iter(asker), ""))
        opening = ThreadPost(f"{name}-0", author, "asker", "", self._opened(said[0].date))
        posts: dict[str, ThreadPost] = {}
        at = opening.at
        for it in dict.fromkeys(said):
            text = message_text(it.cell)
            role = self._role(it, asker, self._who(row, "agent")) if posts else "asker"
            if role != "asker" and (note := _NOTE_IN_TEXT.search(text)):
                text = text[: note.start()].strip()
                self.remarks["notes marked as internal within a reply, left out"] += 1
            if posts and (not text or one_line(text) in posts):
                continue
            at = max(at, moment(it.date, self._day_first) or at)
            post = replace(opening, id=f"{name}-{len(posts)}", text=text, at=at)
            if role != "asker":
                post = replace(post, role=role, author=next(iter(it.authors), ""))
            posts[one_line(text)] = post
        return tuple(posts.values())

    def _opened(self, date: str) -> datetime:
        if not date:
            how = _HOW_TO_NAME % "date"
            self.remarks[f"with no date, so given the file's; name a column of dates, {how}"] += 1
            return self._saved
        if not (opened := moment(date, self._day_first)):
            self._unread_date = self._unread_date or date[:40]
            raise Unreadable(
                f"a date such as {self._unread_date!r} can't be read; write 2024-01-31"
            )
        return opened

    def _role(self, said: _Said, asker: tuple[str, ...], agent: tuple[str, ...]) -> Role:
        """Whoever else writes in a ticket is staff, unless they are of the asker's own firm."""
        if said.side == "staff":
            return "staff"
        authors = set(map(str.casefold, said.authors))
        if not authors.isdisjoint(map(str.casefold, asker)):
            return "asker"
        if said.side == "customer":
            return "member" if _domains(said.authors) and _domains(asker) else "asker"
        if not authors.isdisjoint(map(str.casefold, agent)):
            return "staff"
        is_colleague = self._has_firms and _domains(said.authors) & _domains(asker)
        return "member" if is_colleague or not authors else "staff"


def _domains(names: Iterable[str]) -> set[str]:
    return {found[0].partition("@")[2].lower() for found in map(_ADDRESS.search, names) if found}
