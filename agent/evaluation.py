"""Scores a file of questions through the real graph."""

import json
import statistics
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import AsyncIterator, Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, Field, ValidationError

from agent.types import Answer, Question, Remark
from knowledge.scope import Scope
from knowledge.text.words import STOP_WORDS, tokens

if TYPE_CHECKING:
    from agent.agent import Agent


class Said(BaseModel, frozen=True):
    role: Literal["user", "assistant"]
    content: str


PagePath = Annotated[str, AfterValidator(lambda path: str(PurePosixPath(path.replace("\\", "/"))))]


class Case(BaseModel, frozen=True):
    """A line of a question file. A field's description is what its error message asks for."""

    id: Any
    question: str = Field(pattern=r"\S", description="be some text")
    history: tuple[Said, ...] | None = Field(
        None, description="list objects with `role` (user, assistant) and `content`"
    )
    sources: tuple[PagePath, ...] | None = Field(None, description="be a list of paths")
    """Empty if the docs don't answer it; None if nobody has said."""
    answer: str | int | float | None = Field(None, description="be text or null")


@dataclass(frozen=True)
class Row:
    case: Case
    answer: Answer

    @property
    def answered(self) -> bool:
        """Whether the docs or a tool answered it. A web answer or advice doesn't count."""
        return self.answer.outcome in ("docs", "tool")

    def right_page_within(self, places: int) -> bool:
        return any(path in (self.case.sources or ()) for path in self.answer.retrieved[:places])

    def reference_held(self) -> float | None:
        """Returns the share of the reference answer's words that the reply's body holds."""
        reference = "" if self.case.answer is None else str(self.case.answer)
        if not self.case.sources or not reference.strip():
            return None
        body = self.answer.body if self.answered else ""
        wanted = set(tokens(reference)) - STOP_WORDS
        if not wanted:
            return float(reference.strip().casefold() in body.casefold())
        return len(wanted & set(tokens(body))) / len(wanted)

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.case.id,
            "retrieved": list(self.answer.retrieved),
            **self.answer.as_json(),
            "seconds": round(self.answer.seconds, 4),
        }


@dataclass(frozen=True)
class Summary:
    """The scores of a question file. A figure is None if no question could be scored for it."""

    questions: int
    answerable: int
    unanswerable: int
    right_page_first: float | None
    right_page_in_five: float | None
    answerable_answered: float | None
    unanswerable_declined: float | None
    confidence_auc: float | None
    reference_held: float | None
    median_seconds: float | None
    p95_seconds: float | None
    model_calls: int
    drafts_kept: int
    drafts_corrected: int
    drafts_withdrawn: int
    reviews_unusable: int
    outcomes: dict[str, int]

    def as_json(self) -> dict[str, Any]:
        return {
            name: round(value, 4) if isinstance(value, float) else value
            for name, value in asdict(self).items()
        }


def read_cases(path: Path) -> list[Case]:
    """Reads a question file. Raises `ValueError`, naming the line and the cause."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise ValueError(f"can't read {path}: {error.strerror}") from None
    cases = []
    for number, line in enumerate(text.split("\n"), start=1):
        try:
            if line.strip():
                cases.append(_case(json.loads(line), number))
        except json.JSONDecodeError as error:
            cause = f"not JSON ({error.msg}); write one object a line"
            raise ValueError(f"{path}, line {number}: {cause}") from None
        except ValueError as error:
            raise ValueError(f"{path}, line {number}: {error}") from None
    if not cases:
        raise ValueError(f"{path} holds no questions")
    return cases


def _case(fields: object, line: int) -> Case:
    if not isinstance(fields, dict):
        raise ValueError('expected an object such as {"question": "..."}')
    try:
        return Case.model_validate({"id": line} | fields)
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
        raise ValueError(f"`{name}` must {Case.model_fields[name].description}") from None


async def evaluate(
    agent: "Agent",
    cases: Iterable[Case],
    scope: Scope,
    guidance: tuple[str, ...] = (),
    tone: str = "",
) -> AsyncIterator[Row]:
    """Answers the cases one at a time, so that each question's seconds are its own."""
    for case in cases:
        turns = enumerate(case.history or ())
        earlier = tuple(Remark(str(n), said.role, said.content) for n, said in turns)
        question = Question(
            "eval",
            "",
            case.question,
            scope,
            earlier=earlier,
            guidance=guidance,
            tone=tone,
            use_cache=False,
        )
        yield Row(case, await agent.answer(question))


def summarise(rows: Sequence[Row]) -> Summary:
    answerable = [row for row in rows if row.case.sources]
    unanswerable = [row for row in rows if row.case.sources == ()]
    seconds = sorted(row.answer.seconds for row in rows)
    reviews = Counter(row.answer.review for row in rows)
    return Summary(
        questions=len(rows),
        answerable=len(answerable),
        unanswerable=len(unanswerable),
        right_page_first=_mean(row.right_page_within(1) for row in answerable),
        right_page_in_five=_mean(row.right_page_within(5) for row in answerable),
        answerable_answered=_mean(row.answered for row in answerable),
        unanswerable_declined=_mean(not row.answered for row in unanswerable),
        confidence_auc=_auc(answerable, unanswerable),
        reference_held=_mean(row.reference_held() for row in answerable),
        median_seconds=statistics.median(seconds) if rows else None,
        p95_seconds=seconds[int(0.95 * len(seconds))] if rows else None,
        model_calls=sum(row.answer.model_calls for row in rows),
        drafts_kept=reviews["kept"],
        drafts_corrected=reviews["corrected"],
        drafts_withdrawn=reviews["withdrawn"],
        reviews_unusable=reviews["unusable"],
        outcomes=dict(Counter(row.answer.outcome for row in rows)),
    )


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return statistics.fmean(known) if known else None


def _auc(answerable: Sequence[Row], unanswerable: Sequence[Row]) -> float | None:
    """The chance that an answerable question has the higher confidence; a tie counts half."""
    if not unanswerable:
        return None
    rivals = sorted(row.answer.confidence for row in unanswerable)
    scores = (row.answer.confidence for row in answerable)
    return _mean(
        (bisect_left(rivals, score) + bisect_right(rivals, score)) / 2 / len(rivals)
        for score in scores
    )
