"""SearXNG, Serper and DuckDuckGo's results page on loopback."""

import asyncio
from html import escape

import aiohttp
from aiohttp import web

from tests.fakes.loopback import LoopbackServer

SERPER_KEY = "serper-key"


class FakeSearch(LoopbackServer):
    """Every query gets the pages given to `add`. Set `status` to throttle, `delay` to stall."""

    def __init__(self):
        self.reset()

    def reset(self):
        self.pages = []
        self.queries = []
        self.status = 200
        self.delay = 0.0

    def add(self, title, url, snippet):
        self.pages.append((title, url, snippet))

    def env(self):
        return {"DESKHAND_WEB": "searxng", "DESKHAND_SEARXNG_URL": self.url}

    def stand_in(self, monkeypatch):
        """Serper and DuckDuckGo have fixed addresses: in this process, they now lead here."""
        from ddgs.engines import ENGINES

        duckduckgo = ENGINES["text"]["duckduckgo"]
        monkeypatch.setattr(duckduckgo, "search_url", f"{self.url}/html/")
        monkeypatch.setitem(ENGINES, "text", {"duckduckgo": duckduckgo})
        request = aiohttp.ClientSession._request

        def redirected(session, method, url, **options):
            url = str(url).replace("https://google.serper.dev", f"{self.url}/serper")
            return request(session, method, url, **options)

        monkeypatch.setattr(aiohttp.ClientSession, "_request", redirected)

    def add_routes(self, app):
        app.router.add_get("/", self._searxng)
        app.router.add_get("/search", self._searxng)
        app.router.add_post("/serper/search", self._serper)
        app.router.add_post("/html/", self._duckduckgo)

    async def _respond(self, query, response):
        self.queries.append(query)
        await asyncio.sleep(self.delay)
        return (
            response if self.status == 200 else web.Response(status=self.status, text="Slow down")
        )

    async def _searxng(self, request):
        if request.query.get("format") != "json":
            raise web.HTTPForbidden
        results = [
            {"title": title, "url": url, "content": text, "engines": ["x"], "category": "general"}
            for title, url, text in self.pages
        ]
        page = web.json_response({"results": results, "answers": []})
        return await self._respond(request.query["q"], page)

    async def _serper(self, request):
        if request.headers.get("X-API-KEY") != SERPER_KEY:
            return web.json_response({"message": "Unauthorized.", "statusCode": 403}, status=403)
        organic = [{"title": title, "link": url, "snippet": s} for title, url, s in self.pages]
        return await self._respond(request.query["q"], web.json_response({"organic": organic}))

    async def _duckduckgo(self, request):
        results = "".join(
            f'<div class="result__body"><h2>{escape(title)}</h2>'
            f'<a href="{escape(url)}">{escape(text)}</a></div>'
            for title, url, text in self.pages
        )
        page = web.Response(text=f"<html><body>{results}</body></html>", content_type="text/html")
        return await self._respond((await request.post())["q"], page)
