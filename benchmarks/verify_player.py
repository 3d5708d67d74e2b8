"""Plays drafts and reviews through the graph of whichever checkout is on the path.

verify.py runs it, with a JSON list of plays on standard input.
"""

import asyncio
import json
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

from agent.agent import open_agent
from agent.config import AgentConfig, ModelConfig
from agent.memory import open_memory
from agent.phrases import Phrases
from agent.types import Question, Remark
from bot.settings.environment import Settings
from knowledge.config import KnowledgeConfig
from knowledge.knowledge_base import KnowledgeBase
from knowledge.results import Findings, Passage
from tests.fakes.openai import FakeOpenAI, text_of


class GivenPassages:
    """In the index's place. It quotes nothing, so whatever is delivered is the model's."""

    language, generation, has_threads = "en", 0, False
    passages: tuple[Passage, ...] = ()

    def __init__(self, folder: Path) -> None:
        config = KnowledgeConfig(folder, folder / "data", Settings().deskhand_models_dir)
        real = KnowledgeBase(config)
        self.embed, self.unrelated_cosine = real.embed, real.unrelated_cosine

    def search(self, *_: object, **__: object) -> Findings:
        return Findings(self.passages, (), 0.9)

    def widen(self, *_: object, **__: object) -> tuple[Passage, ...]:
        return self.passages

    def whole(self, *_: object) -> tuple[Passage, ...]:
        return ()

    def quote(self, *_: object, **__: object) -> None:
        return None


async def play_all(plays: list[dict[str, Any]], model: FakeOpenAI, folder: Path) -> None:
    config = AgentConfig(model=ModelConfig("m", model.key, f"{model.url}/v1"))
    if hasattr(config, "contact"):  # Or a passage would be taken for the contact page.
        config = replace(config, contact="the support form")
    given = GivenPassages(folder)
    async with (
        open_memory(":memory:") as memory,
        open_agent(cast(Any, given), config, memory, Phrases()) as agent,
    ):
        for play in plays:
            given.passages = tuple(
                Passage("docs", f"{n}.md", "", "", None, text, 1)
                for n, text in enumerate(play["passages"])
            )
            model.reset()
            model.script(play["reply"], play["review"])
            earlier = tuple(Remark(str(n), *turn) for n, turn in enumerate(play["history"]))
            answer = await agent.answer(
                Question("q", "", play["question"], earlier=earlier, use_cache=False)
            )
            asked = [each for request in model.requests[1:] for each in request["messages"]]
            is_the_models = any(s.name == "verify" and not s.failed for s in answer.steps)
            is_the_models &= all(step.name != "unknown" for step in answer.steps)
            played = {
                "outcome": answer.outcome,
                "sent": answer.body if is_the_models else "",
                "notes": [step.note for step in answer.steps[2:] if step.note],
                "prompt": "\n\n".join(f"=== {m['role']} ===\n{text_of(m)}" for m in asked),
            }
            print(json.dumps(played))


if __name__ == "__main__":
    with FakeOpenAI() as server, TemporaryDirectory() as empty:
        asyncio.run(play_all(json.load(sys.stdin), server, Path(empty)))
