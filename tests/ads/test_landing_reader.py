import codecs
import math
import zipfile

import pandas as pd
import pytest

from benchmarks.landing_pages import word_scores
from cfx_core.ads.landing import markup
from cfx_core.ads.landing.features import PAGE_FEATURES, page_features
from cfx_core.ads.landing.reader import decode_page, read_page
from cfx_core.ads.landing.real_pages import fit_ranges
from cfx_core.errors import InputError

STORY = "Our walking boots are cut from waxed leather, and keep your feet dry all year round."


def page(body="", head="", address=""):
    html = f"<!doctype html><html><head>{head}</head><body><p>{STORY}</p>{body}</body></html>"
    return read_page(html, address)


@pytest.mark.parametrize(
    "wrapped",
    [
        '<div hidden id="S:1"><p>{}</p></div>',  # streamed, and shown by a script
        '<div role="region" aria-hidden="true"><p>{}</p></div>',  # a closed accordion
        "<form><div><p>{}</p></div></form>",
        '<div class="has-mega-menu"><h1>Boots</h1><p>{}</p></div>',
    ],
)
def test_content_is_main_text_wherever_the_site_keeps_it(wrapped):
    html = f"<nav><a href='/'>Home</a></nav>{wrapped.format(STORY)}<footer>Imprint</footer>"
    text = read_page(html).main_text
    assert STORY in text
    assert "Home" not in text and "Imprint" not in text


def test_a_restaurants_menu_is_its_content():
    assert read_page(f"<div id=menu>{f'<p>{STORY}</p>' * 20}</div>").main_text.count(STORY) == 20


def test_a_drawing_inside_a_value_is_one_attribute():
    drawing = "<svg><path d=&quot;" + "L 1.5 2.5 " * 600 + "&quot;/></svg>"
    found = page(f"""<img style="background: url('data:image/svg+xml,{drawing}')" alt="Logo">""")
    assert found.elements["NUM_IMAGES"] == ["Logo"]


def test_a_shop_page_past_five_megabytes_is_read():
    state = '<script type="application/json">' + '{"html": "<b>x</b>"},' * 400_000 + "</script>"
    found = read_page(decode_page(f"<p>{STORY}</p>{state}<img src=a.jpg>".encode()))
    assert len(state) > 8_000_000
    assert (found.main_text, found.counts["NUM_IMAGES"]) == (STORY, 1)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: "<p>" + " " * 20_000_000, "20 MB"),
        (lambda: "<p>" + "a" * 5_000_001, "characters of text"),
        (lambda: "<br>" * 100_001, "100,000 tags"),
        (lambda: "<div>" * (markup.DEEPEST + 1), "nested"),
        (lambda: "<p" + " a" * 1001 + ">", "1,000 attributes"),
        (lambda: "<p a='<'" + " a" * 1001 + ">", "1,000 attributes"),
        (lambda: ("<p" + " a" * 1000 + ">") * 501, "attributes in all"),
        (lambda: "%PDF-1.7 <a", "not HTML"),
        (lambda: "https://shop.example/boots", "no HTML tags"),
    ],
)
def test_what_cannot_be_read_names_its_cause(make, cause):
    with pytest.raises(InputError, match=cause):
        read_page(make())


def test_unclosed_formatting_is_not_copied_into_every_paragraph():
    tree = markup.parse("<p>" + "".join(f"<b id={n}>" for n in range(100)) + "<p>x" * 100)
    assert len(markup.select(markup.root_of(tree), "body *")) == 201


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        ("", 0),
        ('<link rel="stylesheet" href="site.css">', math.nan),
        ("<style>@import 'site.css';</style>", math.nan),
        ('<link rel="stylesheet" href="a.css"><style>@media (width < 40em) {}</style>', 1),
        ('<link rel="stylesheet" href="a.css" media="(max-width: 600px)">', 1),
    ],
)
def test_styles_in_other_files_are_unknown(head, expected):
    assert page(head=head).counts["MEDIA_QUERIES"] == pytest.approx(expected, nan_ok=True)


def test_a_page_is_counted_once_however_often_it_is_linked():
    same = ["/help", "/help/", "/help#returns", "help", "http://www.shop.example/help"]
    others = ["/help?page=2", "https://friend.example", "https://friend.example/"]
    nowhere = ["#", "#top", "", "javascript:void(0)", "mailto:a@shop.example", "http://[bad"]
    links = "".join(f'<a href="{each}">To {each}</a>' for each in same + others + nowhere)
    found = page(links, address="https://shop.example/boots").elements
    assert found["LINKS_INTERNAL_COUNT"] == ["To /help", "To /help?page=2"]
    assert found["LINKS_EXTERNAL_COUNT"] == ["To https://friend.example"]


def test_a_site_takes_in_its_other_hosts():
    links = '<a href="//help.shop.co.uk">Help</a><a href="//friend.co.uk">Friend</a>'
    found = page(links, address="https://offers.shop.co.uk/").elements
    assert (found["LINKS_INTERNAL_COUNT"], found["LINKS_EXTERNAL_COUNT"]) == (["Help"], ["Friend"])


def test_a_player_is_a_video_and_a_tracker_is_nothing():
    found = page(
        '<iframe title="Demo" src="https://www.youtube.com/embed/abc"></iframe>'
        '<iframe title="Tour" src="about:blank" data-src="//player.vimeo.com/video/1"></iframe>'
        '<iframe title="Map" src="https://maps.example/" style="border-width: 0"></iframe>'
        '<iframe src="https://ads.example/" style="display: none"></iframe>'
        '<iframe src="https://ads.example/b" width="0"></iframe><iframe></iframe>'
    ).elements
    assert (found["NUM_VIDEOS"], found["NUM_FRAMES"]) == (["Demo", "Tour"], ["Map"])


def test_a_repeated_picture_counts_once_and_lazy_ones_each_count():
    lazy = "".join(f'<img src="blank.gif" data-src="{name}.jpg">' for name in "ab")
    assert page(lazy + '<img src="a.jpg">').elements["NUM_IMAGES"] == ["a.jpg", "b.jpg"]


@pytest.mark.parametrize(
    "opening", ['id="onetrust-consent-sdk"', 'class="CookieBar"', 'role="alertdialog"']
)
def test_a_cookie_banner_changes_nothing(opening):
    banner = f"""<div {opening}><h2>Your choice</h2><p>We use cookies to count visits.</p>
    <a href="/privacy">More</a><input type="checkbox"><button>Accept</button></div>"""
    assert page(banner) == page()


def test_a_bakery_keeps_its_cookies():
    found = page('<div class="cookie-card">Six ginger cookies <button>Buy</button></div>')
    assert "ginger" in found.all_text
    assert found.elements["NUM_BUTTONS"] == ["Buy"]


def test_noscript_in_the_head_changes_nothing():
    rest = '<title>Boots</title><meta name="viewport" content="width=device-width">'
    fallback = '<noscript><img src="pixel.gif"><a href="/js">Turn scripts on</a></noscript>'
    assert page(head=fallback + rest) == page(head=rest)


@pytest.mark.parametrize(
    ("mark", "encoding"), [(codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le")]
)
def test_a_byte_order_mark_outranks_the_meta_tag(mark, encoding):
    html = '<meta charset="windows-1252"><p>Café “crème”'
    assert decode_page(mark + html.encode(encoding)) == html


def test_without_a_mark_the_header_and_then_the_meta_tag_decide():
    html = '<meta charset="koi8-r"><p>Сапоги'
    assert decode_page(html.encode("koi8-r")) == html
    assert decode_page(html.encode("cp1251"), "text/html; charset=windows-1251") == html


def test_a_page_that_scripts_build_has_unknown_features():
    shell = '<meta name="viewport" content="initial-scale=1"><div id="app"></div><script></script>'
    features = pd.Series(page_features(read_page(shell)))
    assert list(features.index) == list(PAGE_FEATURES)
    assert features.dropna().to_dict() == {"NUM_SCRIPTS": 1, "VIEW_PORT": 1, "TOUCH_ICON": 0}


def test_words_are_not_counted_in_a_script_without_spaces():
    features = page_features(read_page("<p>防水の革靴で、一年中足を快適に保ちます。<img>"))
    assert math.isnan(features["LANDING_MAIN_TEXT_LENGTH"])
    assert features["NUM_IMAGES"] == 1


def test_ranges_are_quantiles_and_leave_out_pages_stripped_of_scripts():
    pages = [page("<img>" * count + "<script></script>" * (count % 2)) for count in range(51)]
    ranges = fit_ranges(pages)
    assert (ranges["NUM_IMAGES"], ranges["NUM_SCRIPTS"]) == ((1, 25, 49, 51), (1, 1, 1, 25))


@pytest.mark.parametrize("name", ["0220.html", "0589.html", "0620.html", "2846.html"])
def test_real_pages_keep_their_main_text(public_data, name):
    texts = pd.read_csv(public_data / "ads" / "pages.csv.gz", index_col="page")["main_text"]
    with zipfile.ZipFile(public_data / "ads" / "pages.zip") as pages:
        found = read_page(decode_page(pages.read(name)))
    assert word_scores(found.main_text, texts[name]).recall > 0.8
