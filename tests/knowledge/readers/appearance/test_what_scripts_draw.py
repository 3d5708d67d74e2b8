import pytest

WAITING = '<!--$?--><template id="{}"></template>Wait<p>Loading<!--$-->…<!--/$--></p><!--/$-->'


@pytest.mark.parametrize(
    ("article", "late"),
    [
        (WAITING.format("B:0"), '<div hidden id="S:0"><p>One.<p>Two.</div>'),
        (WAITING.format("x-B:a"), '<div hidden id="x-S:a">One.<p>Two.</div>'),
        (
            WAITING.format("B:0"),
            '<div hidden id="S:4"><p>One.<p>Two.</div><script>$RC("B:0","S:4")</script>',
        ),
        (
            WAITING.format("B:0"),
            '<div hidden id="S:0"><p>One.</p><template id="P:1"></template></div>'
            '<div hidden id="S:1"><p>Two.</div><script>$RS("S:1","P:1");$RC("B:0","S:0")</script>',
        ),
        (WAITING.format("B:0"), '</body></html><div hidden id="S:0"><p>One.<p>Two.</div>'),
    ],
)
def test_a_streamed_part_takes_the_place_of_its_fallback(seen, article, late):
    unplaced = (
        '<div hidden id="S:9">secret</div><div hidden id="S:8"><template id="P:8"></template>'
    )
    text = seen(f"<p>Start.</p>{article}<p>End.</p>", f"{late}{unplaced}</div>")
    assert text == "Start. | One. | Two. | End."


def test_streamed_rows(seen):
    table = '<table><tr><th>Plan<th>Seats</tr><template id="P:1"></template></table>'
    late = '<table hidden><tbody id="S:1"><tr><td>Pro<td>5</tbody></table>'
    assert seen(table, late) == "- Plan: Pro; Seats: 5"


CODE = bytes([0x21, *(byte ^ 0x21 for byte in b"hi@shop.test")]).hex()
MASK = f'<span data-cfemail="{CODE}">[email&#160;protected]</span>'
LINK = f'<a href="https://shop.test/cdn-cgi/l/email-protection#{CODE}">'


@pytest.mark.parametrize(
    ("masked", "clean"),
    [
        (f'<a href="/cdn-cgi/l/email-protection" data-cfemail="{CODE}">[x]</a>', "hi@shop.test"),
        (f"{LINK}{MASK}</a>", "hi@shop.test"),
        (f"{LINK}Write</a>", "[Write](mailto:hi@shop.test)"),
        (f"<pre>ssh {MASK}</pre>", "```\nssh hi@shop.test\n```"),
        ('<a href="/cdn-cgi/l/email-protection#zz" data-cfemail="0001">Write</a>', "Write"),
        (
            '<joomla-hidden-mail first="aGk=" last="c2hvcC50ZXN0">x</joomla-hidden-mail>',
            "hi@shop.test",
        ),
        (
            "<span id=cloak1f>x</span><script>var addy1f = 'h&#105;' + '&#64;';"
            "addy1f = addy1f + 'shop' + '&#46;' + 'test';var addy_text1f = 'Write';</script>",
            "hi@shop.test",
        ),
    ],
)
def test_a_masked_email_address(seen, masked, clean):
    assert seen(masked) == clean
