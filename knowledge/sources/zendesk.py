"""The articles of a Zendesk help centre, through the Help Center API."""

import html
import json
import re
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from lxml import etree
from yarl import URL

from knowledge.config import SourceConfig
from knowledge.errors import SignInNeeded, SourceUnavailable, Unreadable
from knowledge.readers import prose
from knowledge.readers.limits import MAX_FILE_BYTES
from knowledge.readers.tree import parse
from knowledge.sources.copy import Contents, Copied, CopiedSource
from knowledge.sources.crawler.content import make_links_whole
from knowledge.sources.http import Host, Reply, RequestFailed, talk_to
from knowledge.sources.kinds import Fetch

PAGE_SIZE = 100
MAX_REQUESTS = 500
"""For one list, which makes 50,000 articles a locale."""
TOKEN_SECONDS = 3600
_SEGMENTS = ("user_segment_id", "user_segment_ids")

Json = dict[str, Any]
Headers = Mapping[str, str]


LOCATION = "address"


@dataclass(frozen=True)
class Options:
    locales: tuple[str, ...] = ()
    """Empty for the one in the address or, with none there, for all."""
    email: str = ""
    token: str = field(default="", repr=False)

    client_id: str = ""
    client_secret: str = field(default="", repr=False)

    def __post_init__(self) -> None:
        if bool(self.email) != bool(self.token):
            raise ValueError("needs both email and token, or neither")
        if bool(self.client_id) != bool(self.client_secret):
            raise ValueError("needs both client_id and client_secret, or neither")
        if self.token and self.client_id:
            raise ValueError("has two logins: keep client_id and client_secret")

    def signs_in(self, location: str) -> bool:
        return bool(self.token or self.client_id)


class ZendeskSource(CopiedSource):
    def __init__(self, config: SourceConfig, folder: Path) -> None:
        super().__init__(folder)
        self._address = URL(config.location)
        self._options = Options(**config.options)

    def fetch(self, call: Fetch) -> None:
        try:
            talk_to(call.stop, partial(self._fetch, call))
        except (LookupError, TypeError, ValueError):
            raise self._unavailable("its reply is not that of Zendesk's API") from None

    async def _fetch(self, call: Fetch, host: Host) -> None:
        """Lists every article, since the export of changes doesn't tell of archived ones."""
        login = await self._login(host)
        old = self.contents()
        pages, notes, listed = dict(old.pages), old.notes, set[str]()
        try:
            locales = await self._locales(host, login)
            for locale in locales:
                for article in await self._articles(host, locale, login):
                    path = f"{locale}/articles/{article['id']}"
                    pages[path] = self._copied(article)
                    listed.add(path)
                call.progress(len(listed), max(len(listed), len(pages)))
            for path in pages.keys() - listed:
                # An empty listing would pass for a lost mount, which removes nothing.
                pages[path] = Copied("", left_out="the help centre no longer lists it")
                if listed:
                    del pages[path]
            notes = {"locales": locales}
        finally:
            # Also after a failure: an article that was seen to be restricted must not stay.
            self.save(Contents(pages, notes))

    async def _login(self, host: Host) -> Headers:
        options = self._options
        if options.token:
            basic = b64encode(f"{options.email}/token:{options.token}".encode()).decode()
            return {"Authorization": f"Basic {basic}"}
        if not options.client_id:
            return {}
        grant = {
            "grant_type": "client_credentials",
            "client_id": options.client_id,
            "client_secret": options.client_secret,
            "scope": "read",
            "expires_in": TOKEN_SECONDS,
        }
        reply = await self._ask(host, self._address.with_path("/oauth/tokens"), {}, grant)
        if reply.status not in (200, 201):
            raise self._unavailable(
                f"HTTP {reply.status} for an OAuth token; check its client_id and client_secret, "
                "and that the client is confidential and may have the scope read"
            )
        return {"Authorization": f"Bearer {json.loads(reply.body)['access_token']}"}

    async def _locales(self, host: Host, login: Headers) -> list[str]:
        named = self._options.locales or re.findall(r"^/hc/([\w-]+)", self._address.path)
        named = named or (await self._get(host, "locales", login))["locales"]
        return [locale.lower() for locale in named]

    async def _articles(self, host: Host, locale: str, login: Headers) -> list[Json]:
        """What a visitor is shown. A login also sees what is restricted, so it is used only if a
        visitor is shown nothing."""
        if not login:
            return await self._every(host, locale, "articles", {})
        if shown := await self._every(host, locale, "articles", {}, empty_on=(401, 403, 404)):
            return shown
        listed = await self._every(host, locale, "sections", login, empty_on=(404,))
        sections = {section["id"]: section for section in listed}
        articles = await self._every(host, locale, "articles", login)
        return [article | _limits_above(article, sections) for article in articles]

    async def _every(
        self, host: Host, locale: str, what: str, login: Headers, empty_on: tuple[int, ...] = ()
    ) -> list[Json]:
        query, found = {"page[size]": str(PAGE_SIZE)}, list[Json]()
        for _ in range(MAX_REQUESTS):
            if not (reply := await self._get(host, f"{locale}/{what}", login, query, empty_on)):
                return []
            found += reply[what]
            if not reply["meta"]["has_more"]:
                return found
            # Not `links.next`, which may name another host than the one that our login is for.
            query["page[after]"] = reply["meta"]["after_cursor"]
        raise self._unavailable(f"it has over {MAX_REQUESTS * PAGE_SIZE:,} {what} in {locale}")

    def _copied(self, article: Json) -> Copied:
        url = article["html_url"]
        if article.get("draft"):
            return Copied(url, left_out="a draft")
        if any(map(article.get, _SEGMENTS)):
            return Copied(url, left_out="it is limited to a user segment")
        labels = html.escape(",".join(article.get("label_names") or ()))
        day = html.escape(article.get("edited_at") or article["updated_at"])
        page = (
            f'<meta name="keywords" content="{labels}"><meta name="date" content="{day}">'
            "<style></style>"  # The theme's is missing, and white text would seem to lie on white.
            f"<body><main><h1>{html.escape(article['title'])}</h1>{article.get('body') or ''}"
        )
        try:
            root = parse(prose.visible(page))
        except Unreadable as reason:
            return Copied(url, failure=str(reason))
        make_links_whole(root, url)
        content = etree.tostring(root, method="html", encoding="utf-8")
        return Copied(url, self.keep(content, ".html"))

    async def _get(
        self,
        host: Host,
        path: str,
        login: Headers,
        query: Json | None = None,
        empty_on: tuple[int, ...] = (),
    ) -> Json:
        url = self._address.with_path(f"/api/v2/help_center/{path}.json").with_query(query)
        reply = await self._ask(host, url, login)
        if reply.status in empty_on:
            return {}
        if reply.status == 401 and not login:
            raise SignInNeeded(
                f"The help centre {self._address} needs a sign-in. Give the source a client_id and "
                "a client_secret, and channels or public = true."
            )
        if reply.status != 200:
            keys = "email and token" if self._options.token else "client_id and client_secret"
            remedy = keys if login and reply.status in (401, 403) else "location and locales"
            raise self._unavailable(f"HTTP {reply.status} for {path}; check its {remedy}")
        return dict(json.loads(reply.body))

    async def _ask(self, host: Host, url: URL, login: Headers, post: Json | None = None) -> Reply:
        try:
            return await host.ask(url, lambda _: MAX_FILE_BYTES, login, post)
        except RequestFailed as failure:
            raise self._unavailable(str(failure)) from None

    def _unavailable(self, cause: str) -> SourceUnavailable:
        return SourceUnavailable(f"The help centre {self._address} can't be read: {cause}.")


open_source = ZendeskSource


def _limits_above(article: Json, sections: Mapping[object, Json]) -> Json:
    """The user segments of the sections that an article lies in."""
    limits, above = Json(), article.get("section_id")
    for _ in sections:  # No chain of parents is longer.
        if above not in sections:
            break
        limits |= {key: segment for key in _SEGMENTS if (segment := sections[above].get(key))}
        above = sections[above].get("parent_section_id")
    return limits
