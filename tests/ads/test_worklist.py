import html
import io
from zipfile import ZipFile

import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from cfx_core import read_table
from cfx_core.ads.exports.analysis import analyse
from cfx_core.ads.exports.sample import sample_report, synthetic_ads
from cfx_core.ads.exports.stored import STORED_ANALYSIS
from cfx_core.ads.exports.worklist import make_worklist
from cfx_core.ads.wording import Wishes, find_plans, shipped_model
from cfx_core.cli import main
from cfx_core.export import to_excel
from tests.ads.reports import ads_with_pages, as_file, zipped

TITLES = ["Need new boots?", "Wanderschuhe für jeden Tag", "Boots that last, rain or shine"]


def printed(capsys, *arguments):
    assert main(["ads", *map(str, arguments)]) == 0
    return pd.read_csv(io.StringIO(capsys.readouterr().out))


def test_the_command_scores_a_file_of_titles(tmp_path, capsys):
    pd.DataFrame({"title": TITLES}).to_csv(tmp_path / "ads.csv", index=False)
    ads = printed(capsys, tmp_path / "ads.csv").set_index("title").loc[TITLES]
    assert list(ads["score"]) == pytest.approx(shipped_model().score(TITLES), abs=1e-4, nan_ok=True)
    assert ads["plan"].iloc[0] == find_plans(shipped_model(), TITLES[0])[0].in_words
    assert ads[["score", "plan"]].iloc[1].isna().all() and "English" in ads["note"].iloc[1]


def test_the_command_takes_corrections_and_writes_files(tmp_path, capsys):
    (report := tmp_path / "ads.csv").write_text("Slogan,Title\nNeed new boots?,Dr\n")
    assert list(printed(capsys, report, "--column", "title=Slogan")["title"]) == [TITLES[0]]
    assert main(["ads", str(report), "--output", str(tmp_path / "a.xlsx")]) == 0
    assert list(read_table(tmp_path / "a.xlsx", sheet="Worklist")["title"]) == ["Dr"]
    for mistake in (["--output", str(report)], ["--column", "name=A"], ["--outcome", "clicks"]):
        assert main(["ads", str(report), *mistake]) == 1


def test_the_command_never_writes_over_its_report_and_checks_before_the_work(tmp_path, capsys):
    content = to_excel({"Ads": pd.DataFrame({"title": TITLES})})
    (report := tmp_path / "ads.xlsx").write_bytes(content)
    for output, cause in ((report, "already in use"), (tmp_path / "gone" / "a.csv", "no folder")):
        assert main(["ads", f"{report}#Ads", "--output", str(output)]) == 1
        (message,) = capsys.readouterr().err.splitlines()
        assert cause in message
    assert report.read_bytes() == content


def test_ads_are_ranked_by_extra_clicks_and_a_headline_counts_for_its_share():
    table = "Headline A,Title,Impressions,Clicks\n,{0},0,0\n,{0},900,10\n{1},{0},9000,100\n"
    table = table.replace(",{0},0,0", ",Dry socks for all,0,0").format(
        TITLES[0], "See these 5 boots"
    )
    analysis = analyse(as_file(table), columns={"title": ["Headline A", "Title"]})
    both, single, never_shown = make_worklist(analysis).ads.to_dict("records")
    assert both["plan"] == f"For “{TITLES[0]}”: {single['plan']}"
    assert (1 + both["lift"]) ** 2 == pytest.approx(1 + single["lift"])
    assert both["extra clicks"] == pytest.approx(100 * both["lift"])
    assert (never_shown["extra clicks"], never_shown["note"]) == (0, "It was never shown.")


def test_the_files_keep_users_text_as_text():
    title = '=HYPERLINK("a") <b>warm boots</b> for you'
    worklist = make_worklist(analyse(as_file(pd.DataFrame({"title": [title]}))))
    book = io.BytesIO(worklist.to_excel())
    assert list(read_table(book, sheet="Worklist")["title"]) == [title]
    assert b"<f>" not in ZipFile(book).read("xl/worksheets/sheet1.xml")
    assert b"&lt;b&gt;warm" in worklist.to_brief()


def test_a_stored_analysis_gives_the_same_worklist():
    table, files = ads_with_pages()
    del files["007.html"]
    analysis = analyse(as_file(table), zipped_pages=zipped(files))
    stored = STORED_ANALYSIS.load(STORED_ANALYSIS.dump(analysis))
    before, after = make_worklist(analysis), make_worklist(stored)
    assert stored.team_model and after.to_brief() == before.to_brief()
    assert list(after.to_edit["elements"]) == list(before.to_edit["elements"])


def script():
    import streamlit as st

    from cfx_core.ads.wording import Wishes
    from pages.parts.ads.worklist import draw_worklist, team_ads, team_model

    wishes = Wishes(keep=("Boots",))
    if not st.session_state.get("is_elsewhere"):
        draw_worklist(wishes, lambda *ad: st.session_state.update(edited=ad))
    st.session_state.update(model=team_model(), ads=team_ads(wishes))


def finish(app):
    for slot in ("job_ads_analysis", "job_ads_worklist"):
        if slot in app.run().session_state:
            app.session_state[slot][1].future.exception()  # waits for it
    return app.run()


def uploaded(content):
    app = AppTest.from_function(script, default_timeout=60).run()
    app.file_uploader(key="ads_report").set_value(("report.csv", content, "text/csv"))
    return finish(app)


def test_the_brief_says_all_that_the_view_says():
    report = sample_report(synthetic_ads(40, headlines=1))
    app = uploaded(report)
    worklist = make_worklist(analyse(as_file(report)), Wishes(keep=("Boots",)))
    brief = " ".join(html.unescape(worklist.to_brief().decode()).replace("</li><li>", " ").split())
    shown = [each.value for each in (*app.markdown, *app.caption, *app.success)]
    said = [each.replace("\\", "").replace("\u2060", "").replace("**", "") for each in shown]
    said = [each.lstrip("#0123456789. ") for each in said if "badge[" not in each]
    assert len(said) > 30
    assert [each for each in said if each not in brief] == []

    app.button(key="ads_edit_1").click().run()
    app.session_state["is_elsewhere"] = True
    ads = app.run().session_state["ads"]
    assert app.session_state["edited"] == tuple(ads.iloc[0][["title", "text", "address"]])
    assert "your report" in app.session_state["model"].origin


def test_the_view_lets_a_column_be_corrected():
    app = uploaded(b"Slogan,Owner\nNeed new boots?,Sales\n")
    assert "No column of titles" in app.error[0].value
    finish(app.multiselect[0].set_value(["Slogan"]).run())
    assert not app.error
    assert list(app.session_state["ads"]["title"]) == ["Need new boots?"]
