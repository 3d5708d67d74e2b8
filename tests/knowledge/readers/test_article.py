"""In each page, what says `own` is the company's article, and what says `alien` is not."""

import json
import re

import pytest
from lxml import etree

from knowledge.errors import Unpublished
from knowledge.readers.dispatch import read_unlimited
from knowledge.readers.formats.html import without_surroundings
from knowledge.readers.includes import Includes
from knowledge.readers.tree import parse

TITLE = "<h1>Refunds</h1>"
TEXT = "<p>We pay you back within a week, own0.</p>"
ARTICLE = TITLE + TEXT
SAID = "<p>They took a whole year to pay me, alien.</p>"
MORE = "<p>Gift cards can not be paid back, own1.</p>"
NOTICE = "<p>This site stores cookies for a year, alien.</p>"
FORM = "<form><input name=n><textarea></textarea></form>"
DAY = "<time>4 March 2025</time>"


def linked_data(**thing):
    return f'<script type="application/ld+json">{json.dumps(thing)}</script>'


def texts(page):
    """As a saved file, and as a crawl keeps it."""
    crawled = etree.tostring(without_surroundings(parse(page)), method="html")
    for content in (page.encode(), crawled):
        yield str(read_unlimited(content, Includes("a.html", lambda *_: None)))


def check(page):
    for text in texts(page):
        assert set(re.findall(r"own\d|alien", text)) == set(re.findall(r"own\d", page)), text


POSTS = {
    "named list": f"<div class=commentList><div class=comment>{SAID}</div></div>",
    "named by id": f"<div id=comments><h2>Talk</h2><div><b>Al</b> {DAY}{SAID}</div></div>",
    "named, with a form": f"<section class=article-comments>{SAID}{FORM}</section>",
    "named, with no byline": f"<section class=product-reviews><h2>Voices</h2>{SAID}</section>",
    "one named post": f"<div class=comment><span class=author>Al</span>{SAID}</div>",
    "named with a name only": f"<div class=comment><b>Al</b>{SAID}</div>",
    "user notes": f"<section id=usernotes><div><a class=user>Al</a>{SAID}</div></section>",
    "microdata": f"<div itemscope itemtype=https://schema.org/Comment>{SAID}</div>",
    "a property": f"<div itemprop=review>{SAID}</div>",
    "RDFa": f"<div typeof=schema:Comment>{SAID}</div>",
    "microformats": f"<div class='h-cite p-comment'>{SAID}</div>",
    "ARIA": f"<div role=comment>{SAID}</div>",
    "a signed answer": "<div itemtype=https://schema.org/Answer><b itemprop=author>Al</b>"
    f"{SAID}</div>",
    "JSON-LD": f"<div>{SAID}<p>Never again, alien!</p></div>"
    + linked_data(review=[{"@type": "Review", "reviewBody": f"{SAID}<p>Never again, alien!"}]),
    "a counted heading": f"<h2>2 Comments</h2><div><b>Al</b>{SAID}</div>",
    "a count in brackets": f"<section><h2>评论（1）</h2><div>小王</div>{SAID}</section>",
    "a heading and a date": f"<h2>Kommentare</h2><p><b>Al</b> am 04.03.2025</p>{SAID}",
    "a heading, rules and a date": "<h2>Comments</h2><p>Please be kind to all.</p>"
    f"<div><div>Al · 3 days ago</div>{SAID}</div>",
    "a wrapped heading": f"<div><h2>Customer reviews</h2></div><div><i>May 4, 2025</i>{SAID}</div>",
    "on one line": "<h2>Comments</h2><ul><li>Al wrote: it took them a year, alien.</ul>",
    "bold names": f"<h2>Reader comments</h2><div><div><b>Al</b>{SAID}</div></div>",
    "stars": f"<div><h3>Slow, alien</h3><p>★★☆☆☆</p><span>2025-03-04</span>{SAID}</div>",
    "drawn stars": f"<div class=x-rev><span class=x-rev__rating></span>{DAY}{SAID}</div>",
    "labelled stars": f"<div><i role=img aria-label='2 out of 5 stars'></i>{DAY}{SAID}</div>",
    "a reply link": f"<div><div>Al, 2 weeks ago</div>{SAID}<a href=#r>Reply</a></div>",
    "a thread": f"<div><a href=/u/al>Al</a>{DAY}{SAID}</div>" * 2,
    "a form, in any language": f"<div><h2>Ummæli</h2><div>Al {DAY}{SAID}</div>{FORM}</div>",
    "an inner article": f"<article><footer>Al, {DAY}</footer>{SAID}</article>",
    "marked as a visitor's link": f"<div><a rel='nofollow ugc' href=//al.test>Al</a>{SAID}</div>",
    "an invitation": f"<div><h3>Leave a comment</h3><div><h4>Al</h4>{SAID}</div>{FORM}</div>",
    "counted answers": f"<h2>1 Answer</h2><div>{SAID}</div>",
    "community answers": "<section class=community-answers><h2>Asked by others</h2>"
    f"<div><p>Answered by Al</p>{SAID}</div></section>",
    "unsigned boxes": f"<h2>Comments</h2><div>{SAID}</div><div>{SAID}</div>",
    "unsigned, above a form": f"<h2>Comments</h2>{SAID}<form><textarea name=comment></textarea>",
    "unsigned, above a sign-in": f"<h2>Comments</h2>{SAID}"
    "<p><a href=/in>Sign in to leave a comment.</a></p>",
    "a discussion with names": "<h2>Discussion</h2>" + f"<div><b>Al</b>{SAID}</div>" * 2,
    "in a tab": "<div role=tablist><a role=tab>Voices</a></div><div role=tabpanel class=reviews>"
    f"<div class=review>{SAID}</div></div>",
}
LIKE_POSTS = {
    "about comments": f"<section id=comments><h2>Comments</h2>{MORE}</section>",
    "about them, dated": f"<h2>Managing comments</h2>{MORE}<p>Updated {DAY}</p>{FORM}",
    "a dated section": f"<section id=reviews><h2>Reviews</h2>{MORE}<p>{DAY}</p></section>",
    "about replies": f"<h2>Replies</h2>{MORE}<p>Then press <button>Reply</button> to send it.",
    "steps to reply": "<h2>Reply to a comment</h2><ol><li>Press <button>Reply</button>"
    "<li>Write your text and send it, own1.</ol>",
    "numbered": f"<h2>1 Strings</h2>{TEXT}<h2>2 Comments</h2>{MORE}",
    "code": "<pre><span class=comment># By Al, 2025-03-04, own1</span></pre>",
    "a doc comment": f"<div class='tsd-comment tsd-typography'>{MORE}</div>",
    "a plain doc comment": f"<div class=fullcomment><div class='comment cmt'>{MORE}</div></div>",
    "an API's responses": f"<div class=responses><h2>Responses (2)</h2><div>{MORE}</div></div>",
    "a status": f"<h2>200 Response</h2><div>{MORE}</div>",
    "an endpoint": f"<h2>List comments</h2><div><p>2025-03-04</p>{MORE}</div>",
    "a list about them": "<section id=comments><h2>Comments</h2><ul><li><b>Edit</b> own1</ul>",
    "a changelog": f"<article><h2>2.0</h2>{DAY}<a rel=author>Al</a>{MORE}</article>" * 2,
    "a bare changelog": f"<ul>{f'<li><b>Fixed</b> {DAY}{MORE}' * 2}</ul>{FORM}",
    "a byline": f"<div><div class=author>Al {DAY}</div>{MORE}</div>",
    "a FAQ": f"<div itemtype=https://schema.org/Answer itemprop=acceptedAnswer>{MORE}</div>"
    + linked_data(**{"@type": "Answer", "text": MORE}),
    "answers": f"<h2>Questions and answers</h2><div class=answer>{MORE}<p>{DAY}</p></div>",
    "customers' questions": "<h2>Customer questions</h2>" + f"<div>{MORE}</div>" * 2,
    "about them, above a survey": f"<h2>Comments</h2>{MORE}{FORM}",
    "a table": "<h2>Comments</h2><table><tr><th>Day<th>What<tr><td>2025-03-04<td>own1</table>",
    "a wrapper's state": f"<div class='has-comments comments-open'>{DAY}{MORE}</div>",
    "a product's stars": f"<div><span class=rating>★★★★☆</span>{MORE}</div>",
    "a plan": f"<div class=community><h2>Community</h2><p class=user>1 user</p>{MORE}</div>",
    "quoted by a visitor": f"{MORE}<div>{MORE}</div>"
    + linked_data(**{"@type": "Comment", "text": MORE}),
    "damaged JSON-LD": '<script type="application/ld+json">{"a": [</script>',
}
BANNERS = {
    "buttons": f"<div class=x1>{NOTICE}<div><button>Accept all</button></div></div>",
    "a link": "<div><span>We use cookies to count you, alien.</span> <a href=/ok>OK</a></div>",
    "a form": f"<form>{NOTICE}<input type=submit value='Alle akzeptieren'></form>",
    "Chinese": "<div>我们使用 Cookie 来改善您的体验，alien。<a href=javascript:;>同意</a></div>",
    "headed": f"<section><h2>Privacy, alien</h2><div>{SAID}</div><button>Reject</button></section>",
    "nested": f"<div><h2>Privacy, alien</h2><div>{SAID}<button>Reject</button></div></div>",
    "pinned": f"<div style='position: fixed; bottom: 0'>{SAID}</div>",
    "pinned by a class": f"<div class='fixed inset-x-0'>{SAID}</div>",
    "an alert": f"<div role=alertdialog>{SAID}</div>",
    "named": f"<div id=AcmeCookieDialog><div>{NOTICE}</div><button>Loka</button></div>",
    "named, without the word": f"<div id=x-consent-sdk>{SAID}<button>Loka</button></div>",
    "named, without a button": f"<div class=x-cookie-notice>{NOTICE}</div>",
    "with choices": f"<div class=x-consent><div>{NOTICE}<button>Allow</button></div>{SAID}</div>",
    "by its words alone": "<div><p>We use cookies, and by staying you agree, alien.</p></div>",
    "a custom element": f"<cookie-wall>{NOTICE}<a href=#>Loka</a></cookie-wall>",
}
LIKE_BANNERS = {
    "a policy": "<section id=cookies><h2>Cookies</h2><p>We keep cookies for a day, own1.</p>"
    "<button>Cookie settings</button></section>",
    "about the banner": "<div id=cookie-banner><h2>Cookie banner</h2><p>It asks for consent, own1."
    "<p>To agree to cookies, press <button>Accept</button>.</div>",
    "a step": "<ol><li>Open the privacy page, own1.<li>Press <button>Accept</button></ol>",
    "a bakery": "<div class=cookie-card><p>Oat cookies keep for a week, own1.</p>"
    "<button>Add to cart</button></div>",
    "a folded answer": "<div><button aria-expanded=false>Do I have to accept cookies?</button>"
    "<p>Only those that are necessary, own1.</p></div>",
    "a link to terms": "<div><p>See how we treat privacy, own1.</p><a href=/t>Agreement</a></div>",
}
CARD = "<p>All about paying by card, alien.</p>"
TEASERS = {
    "a link around it": f"<a href=/pay><h3>Paying</h3>{CARD}</a>",
    "of divs": "<a href=/pay><div>Paying</div><div>By card, alien</div></a>",
    "of spans": "<div><a href=/pay><span>Paying</span><span>How to pay by alien</span></a></div>",
    "a linked heading": "<article><header><h2><a href=../pay/>Paying</a></h2><a href=/al>Al</a>"
    f"</header><div>{CARD}</div></article>",
    "with no full stop": "<div><h3><a href=pay.html>Paying</a></h3><div>By alien</div></div>",
    "a whole address": "<link rel=canonical href=https://acme.test/a>"
    f"<div><h2><a href=https://acme.test/pay>Paying</a></h2>{CARD}</div>",
    "cut off": "<div><h3>Paying</h3><p>You can pay, alien, by […] <a href=/p>More</a></p></div>",
    "read more": f"<div class=card><h3>Paying</h3>{CARD}<a href=/p/7>Read article</a></div>",
    "named by its address": f"<li><h3>Pay by card</h3>{CARD}<a href=/pay-by-card>Go</a></li>",
    "with no heading": f"<div class=card><div>Paying</div>{CARD}<a href=pay.html></a></div>",
    "related": "<h2>Related articles</h2><ul><li><a href=/pay>Paying, alien</a></ul>",
}
LIKE_TEASERS = {
    "off the site": f"<a href=https://bank.test/><h3>Our bank</h3>{MORE}</a>",
    "an address": f"<a href=mailto:a@acme.test><h3>Write</h3>{MORE}</a>",
    "a download": f"<a href=/form.zip><h3>The form</h3>{MORE}</a>",
    "its own anchor": f"<section><h2><a href=#gifts>Gifts</a></h2>{MORE}</section>",
    "a price": "<a href=/pro><h3>Pro</h3><p>$20 a month</p><p>own1</p></a>",
    "an answer": f"<div><h3>And gift cards?</h3>{MORE}<a href=/gift-cards>Read more</a></div>",
    "a figure": "<div><h3><a href=/g>Gifts</a></h3><p>Wrapping costs $3 a box, own1.</p></div>",
    "an explanation": f"<div><h3><a href=/g>Gifts</a></h3><p>{'They are final, own1. ' * 14}</div>",
    "a long section": f"<section><h2><a href=/gifts>Gifts</a></h2>{MORE * 30}</section>",
    "enumerated": f"<p>We work with:</p><ul>{'<li><a href=/a>Big Bank own1</a>' * 3}</ul>",
    "sentences": f"<ul>{'<li><a href=/a>Gift cards</a> are final, own1.' * 2}</ul>",
    "in a long text": f"{TEXT * 9}<ul>{'<li><a href=/a>Gift cards</a>: final, own1.' * 2}</ul>",
    "a link with code": "<p><a href=/a>The <code>own1</code> setting</a></p>",
}
ARTICLES = {
    "beside a card": f"<div>{ARTICLE}</div><article><h3>News</h3><p>Other news today.</article>",
    "after a card": f"<article><h1>News</h1><p>Other news.</article><div>{ARTICLE}</div>",
    "under an h2": f"<div><h2>Refunds</h2>{TEXT}</div><article><p>Some other news today.</article>",
    "under a named h2": f"<h2>Refunds</h2>{TEXT}<article><h1>News</h1><p>Some other news today.",
    "a cookie policy": f"<div><h1>Privacy</h1>{TEXT}</div>"
    "<div class=cookies><p>We use cookies to sign you in, own1.</p></div>",
    "with no heading": f"<div>{TEXT}</div><article><p>Some other news today.</article>",
    "outside main": f"<div>{ARTICLE}</div><main><p>Ask us anything you like.</p></main>",
    "after main": f"<main>{TITLE}</main><div>{TEXT}</div>",
    "after a hero": f"<main>{ARTICLE}</main><div class=page-content>{MORE}</div>",
    "after its opening": f"<article>{ARTICLE}</article><section><h2>Gifts</h2>{MORE}</section>",
    "in a header": f"<header>{ARTICLE}</header><main>{MORE}</main>",
    "in main's header": f"<main><header>{ARTICLE}</header><div>{MORE}</div></main>",
    "in main's footer": f"<main>{ARTICLE}<footer>{MORE}</footer></main>",
    "in an open header": f"<header><a href=/>Home</a><div>{ARTICLE}</div>",
    "in an aside": f"<div>{ARTICLE}<aside>{MORE}</aside></div><aside>{SAID}</aside>",
    "in a boxed note": f"<main>{ARTICLE}<div class=sidebar>{MORE}</div></main>",
    "in a named wrapper": f"{TITLE}<div class='page left-sidebar'>{TEXT}</div><p>Call us today.",
    "in a bill of fare": f"<main>{ARTICLE}<div class=menu>{'<p>Leek soup, own1' * 4}</div></main>",
    "behind a dialog": f"<div aria-hidden=true>{ARTICLE}</div><div role=dialog>{SAID}</div>",
    "a signed FAQ": f"<main itemtype=https://schema.org/FAQPage>{ARTICLE}<div class=reply"
    f" itemprop=acceptedAnswer itemtype=https://schema.org/Answer>{MORE}"
    f"<p>Answered by <b itemprop=author>Al</b> {DAY}</div></main>",
    "in like boxes": f"{TITLE}<div>{TEXT}</div><h2>Comments</h2>" + f"<div>{MORE}</div>" * 2,
    "in a fixed pane": f"{TITLE}<div style=position:fixed>{TEXT}</div>{MORE}",
    "under a logo": f"<header><h1><a href=/>Acme</a></h1>{SAID}</header><main>{TEXT}</main>",
    "under a site's name": f"<header><h1>Acme</h1>{SAID}</header><main>{ARTICLE}</main>",
    "before unmarked text": f"<main>{ARTICLE}</main><div>{SAID * 3}</div>",
    "after a sidebar": f"{TITLE}<aside>{SAID * 3}</aside><main>{TEXT}</main>",
    "of few words": f"<main>{TITLE}<p>own0</p>{'<p>Ten days</p>' * 5}</main>"
    f"<div>{SAID}</div><footer>{SAID}</footer>",
}


def cases(*tables):
    return [pytest.param(part, id=name) for table in tables for name, part in table.items()]


@pytest.mark.parametrize("part", cases(POSTS, LIKE_POSTS, LIKE_BANNERS, TEASERS, LIKE_TEASERS))
def test_a_part_of_the_article(part):
    check(f"<main><article>{ARTICLE}{part}</article></main>")


@pytest.mark.parametrize("part", cases(BANNERS))
def test_a_banner_before_or_after_the_article(part):
    check(f"<body>{part}<div>{ARTICLE}</div>{part}")


@pytest.mark.parametrize("page", cases(ARTICLES))
def test_the_article_is_found(page):
    check(f"<title>Refunds | Acme</title><body>{page}")


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (f"<div itemtype=http://schema.org/DiscussionForumPosting>{TITLE}{SAID}</div>", "visitors"),
        (TITLE + f"<div><p class=author>Al {DAY}</p>{SAID}</div>" * 2, "visitors"),
        (TITLE + f"<h2>Cards</h2><ul>{'<li><a href=/a>How to pay</a>' * 2}</ul>", "lists"),
        (TITLE + f"<ul>{'<li><a href=/a>Paying us</a> – by card' * 2}</ul>", "lists"),
        (TITLE + f"<ul>{f'<li><a href=/a>Paying us</a>{CARD}' * 2}</ul>", "lists"),
        (TITLE + f"<div><div><a href=/a>Paying us</a></div>{CARD}</div>" * 2, "lists"),
        (TITLE + f"<dl>{f'<dt><a href=/a>Paying us</a><dd>{CARD}' * 2}</dl>", "lists"),
        (TITLE + f"<h2><a href=/a>Paying us</a></h2>{CARD}" * 2, "lists"),
        (TITLE + f"<ul><li><a href=/a>Paying by card</a>{CARD}</ul>", "lists"),
    ],
)
def test_a_thread_or_a_list_page_is_left_out_with_its_reason(body, reason):
    crawled = etree.tostring(without_surroundings(parse(body)), method="html")
    for content in (body.encode(), crawled):
        with pytest.raises(Unpublished, match=reason):
            read_unlimited(content, Includes("a.html", lambda *_: None))
