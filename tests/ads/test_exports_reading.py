import pandas as pd
import pytest

from cfx_core import InputError, guards
from cfx_core.ads.exports.analysis import analyse
from cfx_core.ads.exports.landing_pages import read_pages
from cfx_core.ads.exports.report import read_report
from cfx_core.ads.exports.sample import sample_report, synthetic_ads
from cfx_core.ads.synthetic import sample_files
from tests.ads.reports import ads_with_pages, as_file, zipped

REPORTS = {
    "Google": (
        "Ad report\nAll time\nAd status\tHeadline 1\tHeadline 1 position\tHeadline 2\tDescription 1"
        "\tFinal URL\tCampaign\tAd group\tImpr.\tClicks\tCTR\tSearch impr. share\tConversions\n"
        "Enabled\t{KeyWord:Warm boots}\t1\t --\tDry feet.\thttps://a.example\tShop\tBoots"
        '\t"12,000"\t240\t2.00%\t55%\t6.00\n'
        "Paused\tDry socks\t --\tNew in\t --\t --\tShop\tBoots\t0\t0\t --\t< 10%\t0.00\n"
        'Total - filtered\t --\t --\t --\t --\t --\t --\t --\t"12,000"\t240\t2.00%\t55%\t6.00\n'
    ).encode("utf-16"),
    "Meta": (
        "Campaign name,Ad set name,Ad name,Day,Headline,Body,Website URL,Impressions,"
        "Clicks (all),Link clicks,CTR (all),Purchases\n"
        ",,,,,,,12000,400,240,3.3,6\n"
        "Shop,Boots,A,2026-01-01,Warm boots,Dry feet.,https://a.example,7000,300,140,4.3,6\n"
        "Shop,Boots,A,2026-01-02,Warm boots,Dry feet.,https://a.example,5000,100,100,2,\n"
        "Shop,Boots,B,2026-01-01,Dry socks,,,0,,,,\n"
    ),
    "Taboola": (
        "Item Name,Description,URL,Campaign Name,Impressions,Visible Impressions,CTR,Actions\n"
        "Warm boots,Dry feet.,https://a.example,Shop,12000,9000,2%,6\nDry socks,,,Shop,0,0,0%,0\n"
    ),
}


@pytest.mark.parametrize("platform", REPORTS)
def test_a_report_is_read_as_it_was_downloaded(platform):
    report = read_report(as_file(REPORTS[platform]))
    assert len(report.ads) == 2
    first = report.ads.iloc[0].drop(["group", "page", "dwell time"]).tolist()
    assert first == [("Warm boots",), "Dry feet.", "Shop", "https://a.example", 12000, 240, 6]
    assert report.most_characters == (30 if platform == "Google" else None)
    assert not report.is_synthetic


def test_the_sample_is_synthetic_and_reads_like_a_clean_table():
    sample, clean = (read_report(as_file(each)) for each in (sample_report(), synthetic_ads()))
    pd.testing.assert_frame_equal(sample.ads, clean.ads)
    assert sample.is_synthetic


def test_too_many_headlines_are_refused(monkeypatch):
    monkeypatch.setattr(guards.HEADLINES, "most", 100)
    with pytest.raises(InputError, match="more than 100 headlines"):
        read_report(as_file(sample_report()))


def test_a_guess_can_be_corrected():
    file = as_file("Slogan,Title,Views,Clicks\nWarm boots,Dr,100,3\n")
    ads = read_report(file, {"title": ["Slogan"], "impressions": ["Views"]}).ads
    assert ads[["headlines", "impressions", "clicks"]].iloc[0].tolist() == [("Warm boots",), 100, 3]


def test_dwell_times_with_a_zip_of_pages_are_read():
    table, pages = sample_files(6)
    analysis = analyse(as_file(table), zipped_pages=pages)
    assert analysis.report.is_synthetic and all(analysis.pages)
    assert analysis.report.ads["dwell time"].tolist() == list(
        pd.read_csv(as_file(table))["dwell time"]
    )


def test_durations_and_pages_as_people_save_them_give_the_same_ads():
    table, pages = ads_with_pages(8, 8)
    clean = read_report(as_file(table))
    durations = [
        [f"{s} s", f"{s // 60}:{s % 60:02}", f"00:{s // 60:02}:{s % 60:02}", f"{s}"][at % 4]
        for at, s in enumerate(table["Dwell time (s)"].astype(int))
    ]
    names = "Café/" + table["Landing page"]
    typed = read_report(
        as_file(table.assign(**{"Dwell time (s)": durations, "Landing page": names}))
    )
    assert typed.ads["dwell time"].equals(clean.ads["dwell time"])

    saved = {
        f"a\\cafe\u0301\\{name.upper()}": html.encode("utf-16") for name, html in pages.items()
    }
    saved |= {f"__MACOSX/a/café/{name}": b"\0" for name in pages}
    by_address = table.drop(columns="Landing page").assign(
        URL="https://a.example/" + names + "?a=1"
    )
    images = [html.count("<img") for html in pages.values()]
    for report in (typed, read_report(as_file(by_address))):
        assert [page["NUM_IMAGES"] for page in read_pages(report, zipped(saved))[0]] == images


def test_a_page_that_is_missing_or_unreadable_is_named_and_the_rest_are_used():
    table, pages = ads_with_pages(3, 3)
    files = {"000.html": pages["000.html"], "001.html": "<div>" * 5000}
    found, notes = read_pages(read_report(as_file(table)), zipped(files))
    assert [page is not None for page in found] == [True, False, False]
    assert "'002'" in notes[0] and "'001.html'" in notes[1]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda t, p: (t.drop(columns="Headline"), p), "No column of titles"),
        (lambda t, p: (t.assign(Headline=" --"), p), "has no titles"),
        (lambda t, p: (t.assign(**{"Dwell time (s)": "long"}), p), "Ad 1 has 'long'"),
        (lambda t, p: (t.assign(Clicks=[1, -2, 3]), p), "Ad 2 has '-2"),
        (lambda t, p: (t.drop(columns="Landing page"), p), "file names or addresses"),
        (lambda t, p: (t, {**p, "old/002.html": "<p>"}), "either of"),
        (lambda t, p: (t, {"a.html": "<p>"}), "no page called '000', '001'"),
        (lambda t, p: (t, zipped(p)[:-40]), "damaged"),
        (lambda t, p: (t, zipped(p).replace(b"Boots", b"Shoes")), "damaged"),
    ],
)
def test_a_mistake_names_its_cause(spoil, cause):
    table, pages = spoil(*ads_with_pages(3, 3))
    with pytest.raises(InputError, match=cause):
        analyse(as_file(table), zipped_pages=pages if isinstance(pages, bytes) else zipped(pages))
