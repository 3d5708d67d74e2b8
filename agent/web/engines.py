"""Searches DuckDuckGo, SearXNG or Serper, through one call with one deadline."""

import asyncio
import html
import logging
import re
import warnings
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from urllib.parse import urlsplit

import aiohttp

from agent.checks.links import addresses
from agent.citations import Citation
from agent.config import WebConfig
from agent.evidence import Evidence
from knowledge.http_clients import open_session

logger = logging.getLogger(__name__)

RESULTS = 4
LONGEST_SNIPPET = 600
# DuckDuckGo alone often blocks scripts. `auto` would put encyclopedias first.
_DDGS_ENGINES = "duckduckgo,brave,mojeek,startpage,yahoo"
_REMEDIES = {
    "duckduckgo": "it throttles scripts; try later, or set DESKHAND_WEB to searxng or serper",
    "searxng": "check DESKHAND_SEARXNG_URL, that the instance's search.formats include json, and "
    "that its limiter, which allows four such calls an hour, is off or has this machine in pass_ip",
    "serper": "check SERPER_API_KEY and the account's credit",
}
_PAGE = re.compile(r"https?://[\w.-]+(?::\d+)?(?:[/?#][^\s<>\"`|\[\]]*)?")


class SearchFailed(Exception):
    """A web search failed. The text is the cause and its remedy."""


class WebSearch:
    def __init__(self, config: WebConfig) -> None:
        self._config = config
        self._sites = [
            re.sub(r"^(?:https?://)?(?:\*\.|www\.)?", "", site.lower()).rstrip("/")
            for site in config.sites
        ]
        self._wrapper: Any = None
        self._loading = asyncio.Lock()
        # Threads of its own: a stalled engine must not hold up searches of the docs.
        self._threads = ThreadPoolExecutor(4, thread_name_prefix="web")

    async def search(self, query: str, seconds_left: float) -> list[Evidence]:
        """Returns the first usable results. Raises `SearchFailed`."""
        if self._config.engine != "searxng":
            async with self._loading:
                self._wrapper = self._wrapper or await asyncio.to_thread(self._load)
        sites = " OR ".join(f"site:{site}" for site in self._sites)
        try:
            async with asyncio.timeout(min(self._config.seconds, seconds_left)):
                pages = await self._pages(f"{query} {sites}".strip())
            return [_source(*page) for page in pages if self._is_usable(*page)][:RESULTS]
        except Exception as error:  # noqa: BLE001 - the wrappers pass on whatever went wrong
            cause = "gave no reply in time" if isinstance(error, TimeoutError) else "failed"
            engine = self._config.engine
            # The error's own text would hold the query.
            logger.warning("Web search with %s %s (%s)", engine, cause, type(error).__name__)
            raise SearchFailed(f"{engine} {cause}: {_REMEDIES[engine]}") from None

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _load(self) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "`langchain-community` is being sunset")
            from langchain_community import utilities
        if self._config.engine == "serper":
            return utilities.GoogleSerperAPIWrapper(serper_api_key=self._config.serper_key)
        for talkative in ("ddgs", "primp"):  # At INFO they log each query.
            logging.getLogger(talkative).setLevel(logging.ERROR)
        return utilities.DuckDuckGoSearchAPIWrapper(time=None, backend=_DDGS_ENGINES)

    async def _pages(self, query: str) -> list[list[str]]:
        fields = ("title", "link", "snippet")
        if self._config.engine == "searxng":
            # LangChain's wrapper fails when it is given a session, and its own knows no proxy.
            asked = {"q": query, "format": "json"}
            async with self._session() as http:
                found = await http.get(self._config.searxng_url, params=asked)
                results = (await found.json(content_type=None))["results"]
            fields = ("title", "url", "content")
        elif self._config.engine == "serper":
            async with self._session() as http:
                serper = self._wrapper.model_copy(update={"aiosession": http})
                results = (await serper.aresults(query))["organic"]
        else:
            loop = asyncio.get_running_loop()
            results = await loop.run_in_executor(self._threads, self._wrapper.results, query, 10)
        return [[str(result.get(field) or "") for field in fields] for result in results]

    def _session(self) -> aiohttp.ClientSession:
        return open_session(aiohttp.ClientTimeout(self._config.seconds), raise_for_status=True)

    def _is_usable(self, title: str, url: str, snippet: str) -> bool:
        if not snippet.strip() or not _PAGE.fullmatch(url):
            return False
        parts = urlsplit(url.lower())
        return not self._sites or any(
            f".{parts.hostname}".endswith(f".{host}") and f"{parts.path}/".startswith(f"/{path}")
            for host, _, path in (f"{site}/".partition("/") for site in self._sites)
        )


def _source(title: str, url: str, snippet: str) -> Evidence:
    title, snippet = (" ".join(html.unescape(text).split()) for text in (title, snippet))
    host = urlsplit(url).hostname or ""
    # The title is shown as a link's label, where another address would pass for the page's own.
    is_plain = title and addresses(title) <= addresses(host)
    return Evidence(
        Citation("web", None, title[:100] if is_plain else host, url), snippet[:LONGEST_SNIPPET]
    )
