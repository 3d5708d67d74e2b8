"""Whether an account's own pages reach the model, and win with no model.

Usage: python benchmarks/accounts.py DATA [--keep FOLDER]

DATA holds the public docs that accounts.jsonl names, each as NAME/docs. Every other account was set
aside. The baseline is a plain search of all that the account may see.
"""

import argparse
import asyncio
import shutil
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from retrieval import read_lines

from agent.agent import open_agent
from agent.config import AgentConfig
from agent.memory import open_memory
from agent.model.budget import Meter
from agent.nodes.read import read
from agent.nodes.retrieve import retrieve
from agent.phrases import Phrases
from agent.state import Run, State
from agent.types import Question
from bot.settings.environment import Settings
from knowledge.config import KnowledgeConfig
from knowledge.knowledge_base import KnowledgeBase
from knowledge.results import Filters
from knowledge.scope import Scope

_ANY_TIME = Filters(paths=("/",))
"""A filter turns off the precedence of private pages, and this one lets every page through."""


class _Reading(Run):
    """A turn that gathers sources as if it had a model."""

    def model(self, state: State) -> Any:
        return True


async def measure(
    base: KnowledgeBase, number: int, account: dict[str, Any], work: Path
) -> Counter[str]:
    own, counts = f"accounts/{number}", Counter[str]()
    scope = Scope(hidden=("accounts",), granted=(own,), account=account["name"], own=(own,))
    config = AgentConfig(contact="support@example.com")
    async with (
        open_memory(work / "memory.sqlite") as memory,
        open_agent(base, config, memory, Phrases()) as agent,
    ):
        for case in account["questions"]:
            question = Question("q", "", case["question"], scope, use_cache=False)
            plain = base.search(case["question"], scope=scope, filters=_ANY_TIME)
            answer = await agent.answer(question)
            quotes_theirs = any(source.path.startswith(own) for source in answer.sources)
            if not case["own"]:
                counts["public questions"] += 1
                counts["  quoted their page, plain search"] += (
                    plain.passages[0].path.startswith(own) and plain.confident
                )
                counts["  quoted their page"] += quotes_theirs
                continue
            run = _Reading(question, agent.resources, Meter(60))
            state = await read(State(), run)
            state |= await retrieve(state, run)
            shown = state.get("passages") or state["standing"]
            searched = await run.sections(state["findings"])
            before = base.widen(plain, scope, run.source_tokens(wide=False))
            quotes_public = answer.outcome == "docs" and not quotes_theirs
            counts["own questions"] += 1
            for name, sources in (
                ("plain search", before),
                ("search", searched),
                ("prompt", shown),
            ):
                counts[f"  their terms in the {name}"] += any(
                    case["holds"] in s.text for s in sources
                )
            counts["  no model, plain search: theirs first"] += (
                plain.passages[0].path.startswith(own) and plain.confident
            )
            counts["  no model: quoted their page"] += quotes_theirs
            counts["  no model: their terms are in the reply"] += case["holds"] in answer.body
            counts["  no model: quoted a public page"] += quotes_public
            counts["    without naming theirs"] += quotes_public and own not in answer.text
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--keep", type=Path, help="keeps the indexes for reuse")
    parser.add_argument("--tuned-only", action="store_true")
    options = parser.parse_args()
    accounts = list(enumerate(read_lines(Path(__file__).with_name("accounts.jsonl"))))
    halves: dict[int, Counter[str]] = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as scratch:
        for name in dict.fromkeys(account["docs"] for _, account in accounts):
            work = (options.keep or Path(scratch)) / name
            if not (docs := work / "docs").exists():
                shutil.copytree(options.data / name / "docs", docs)
                docs.chmod(0o755)
            theirs = [(n, account) for n, account in accounts if account["docs"] == name]
            for number, account in theirs:
                (folder := docs / "accounts" / str(number)).mkdir(parents=True, exist_ok=True)
                for path, text in account["pages"].items():
                    (folder / path).write_text(text, encoding="utf-8")
            base = KnowledgeBase(
                KnowledgeConfig(docs, work / "data", Settings().deskhand_models_dir)
            )
            base.sync()
            for number, account in theirs:
                if not (options.tuned_only and number % 2):
                    halves[number % 2].update(asyncio.run(measure(base, number, account, work)))
            base.close()
    print(f"{'':45}tuned on  set aside")
    for name, count in halves[0].items():
        print(f"{name:45}{count:8}{halves[1][name]:11}")


if __name__ == "__main__":
    main()
