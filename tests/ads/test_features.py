import socket

import numpy as np
import pandas as pd
import pytest

import cfx_core as cfx
from cfx_core.ads.catalogue import FEATURES
from cfx_core.ads.example import TABLE
from cfx_core.ads.landing.reader import decode_page
from cfx_core.ads.synthetic import appeal, synthetic_table

PAGE = """<!DOCTYPE html><html><head><title>Boots</title>
<META NAME="Viewport" content="width=device-width">
<link rel="canonical" href="https://www.shop.example/boots">
<style>@media screen and (max-width: 40em) { p { margin: 0 } }</style>
<script src="a.js"></script><script type="application/ld+json">{"a": "<img>"}</script></head>
<body><nav><a href="/">Home</a> <a href="https://shop.example/help">Help</a>
<a href="//blog.shop.example/">Blog</a> <a href="https://other.example/">Friends</a>
<a href="mailto:a@shop.example">Mail</a> <a name="top"></a></nav>
<main><h1>Walking boots</h1><p>Leather boots keep feet dry. Good leather lasts. We wax the leather.
<p><a href="tel:+12025550100">Call</a></p>
<img src=a.jpg><IMG src=b.jpg><img src=pixel.gif width=1 height=1><!-- <img src=old.jpg> -->
<noscript><img src=c.jpg><iframe></iframe></noscript><video></video><iframe src=map></iframe>
<form><input><input type=EMAIL><input type=hidden><textarea></textarea><input type=checkbox>
<input type=radio><input type=radio><select><option>One</select><input type=submit><button></button>
</form></main></body></html>"""


def features(html=PAGE, title="FREE walking boot!", body="Act  now! Sugar-free idiots.", **history):
    return cfx.ad_features(title=title, body=body, html=html, **history)


def test_every_count_of_a_known_ad():
    expected = {
        "ADULT_SCORE": 0, "HATE_SCORE": 1, "SPAM_SCORE": 1,
        "NUM_CAPITAL_WORDS": 1, "NUM_EXCLAMATIONS": 2,
        "LANDING_MAIN_TEXT_LENGTH": 15, "LANDING_OTHER_TEXT_LENGTH": 5, "LANDING_TEXT_LENGTH": 20,
        "LINKS_INTERNAL_COUNT": 3, "LINKS_EXTERNAL_COUNT": 1, "LINKS_TOTAL_COUNT": 4,
        "LINKS_MAIN_LENGTH_TOTAL_RATIO": 3.8, "NUM_HEADINGS": 1, "NUM_SCRIPTS": 1,
        "NUM_TITLE_WORDS": 3, "NUM_BODY_WORDS": 4, "NUM_AD_WORDS": 7,
        "VIEW_PORT": 1, "CLICK_TO_CALL": 1, "MEDIA_QUERIES": 1, "TOUCH_ICON": 0,
        "NUM_IMAGES": 2, "NUM_VIDEOS": 1, "NUM_FRAMES": 1, "NUM_MEDIA": 4,
        "NUM_INPUT_TEXT": 3, "NUM_INPUT_CHECKBOX": 1, "NUM_INPUT_DROPDOWN": 1,
        "NUM_INPUT_RADIO": 2, "NUM_INPUT_TOTAL": 7, "NUM_BUTTONS": 2,
        "NUM_CONCEPTS_SHARED": 2, "NUM_CONCEPTS_AD_ONLY": 3, "NUM_CONCEPTS_PAGE_ONLY": 1,
        "NUM_CONCEPT_ANNOTATION": 6, "SIMILARITY_WIKI_IDS": 0.33,
    }  # fmt: skip
    found = features()
    assert found[list(expected)].to_dict() == expected
    assert list(found.index) == list(FEATURES)
    assert len({each.group for each in FEATURES.values()}) == 8


def test_styles_in_another_file_are_unknown():
    assert np.isnan(features('<link rel="stylesheet" href="a.css"><p>Boots')["MEDIA_QUERIES"])


@pytest.mark.parametrize(
    "title", ["Free shipping", "Weed killer", "Nude lipstick", "IKEA sofas", "NASA and LEGO kits"]
)
def test_products_and_brands_are_on_no_word_list(title):
    assert features(title=title, body="").iloc[:4].tolist() == [0, 0, 0, 0]


@pytest.mark.parametrize(
    "title", ["Jetzt Wanderschuhe für nasse Wege", "Bottes de marche pas chères", "防水のブーツ"]
)
def test_what_applies_only_to_english_is_unknown_in_other_languages(title):
    assert features(title=title, body="")[["SPAM_SCORE", "READABILITY_AD_SCORE"]].isna().all()


def test_history_is_typed_in_or_unknown():
    assert features().filter(like="HISTORICAL").isna().all()
    known = features(past_dwell_time=62.5, past_bounce_rate=0)
    assert known.filter(like="HISTORICAL").tolist() == [62.5, 0]


def test_dense_prose_has_a_higher_reading_grade_and_needs_no_network(monkeypatch):
    monkeypatch.setattr(socket, "socket", lambda *_: pytest.fail("a socket was opened"))
    dense = "<p>Comprehensive documentation accompanies individually configurable merchandise."
    easy, hard = (features(html)["READABILITY_SUMMARY_SCORE"] for html in (PAGE, dense))
    assert easy < 7 < 15 < hard


def test_without_a_stated_address_the_site_is_where_most_links_lead():
    links = ["a.example/1", "a.example/2", "a.example/3", "b.example"]
    html = "".join(f"<a href='https://{link}'>Link</a>" for link in links)
    assert features(html).filter(like="TERNAL").tolist() == [3, 1]


def test_an_empty_ad_has_no_gaps_or_infinities():
    assert features("", "", "").drop(list(FEATURES)[-2:]).eq(0).all()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_saved_page_reads_the_same_in_any_encoding(encoding):
    html = PAGE.replace("Good leather", "Café “crème” leather")
    saved = decode_page(html.replace("\n", "\r\n").encode(encoding))
    pd.testing.assert_series_equal(features(saved, body="Café"), features(html, body="Café"))


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"html": "https://shop.example/boots"}, "opens no web address"),
        ({"html": "%PDF-1.7 <a"}, "not HTML"),
        ({"html": None}, "must each be text"),
        ({"title": "a" * 501}, "at most 500"),
        ({"past_bounce_rate": 140}, "0 to 100"),
    ],
)
def test_bad_input_names_its_cause(given, cause):
    with pytest.raises(cfx.InputError, match=cause):
        features(**given)


def test_the_shipped_table_is_what_the_generator_and_the_extractor_give():
    shipped = pd.read_parquet(TABLE)
    assert len(shipped) == 1500
    pd.testing.assert_frame_equal(synthetic_table(40), shipped.head(40))
    assert np.corrcoef(appeal(shipped), np.log(shipped["dwell time"]))[0, 1] > 0.75


def test_a_minified_menu_has_as_many_words_as_a_spaced_one():
    links = [f'<a href="/{name}">{name}</a>' for name in ("Home", "Boots", "About")]
    minified, spaced = (
        cfx.ad_features(title="Boots", body="", html=f"<nav>{gap.join(links)}</nav>")
        for gap in ("", "\n  ")
    )
    assert minified.equals(spaced)
    assert minified[["LANDING_MAIN_TEXT_LENGTH", "LANDING_OTHER_TEXT_LENGTH"]].sum() == 3
