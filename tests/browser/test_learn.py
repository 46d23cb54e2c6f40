import re

from playwright.sync_api import expect

from benchmarks.driving import LEARN_VIEW, SPOT, choose, settle
from pages.parts.learn.navigation import STEPS
from tests.browser.actions import press
from tests.browser.test_graph import REMOVED
from tests.browser.touch import Phone


def headline(page):
    return page.locator(".st-key-learn_headline").first


def lesson(page):
    return page.locator(".st-key-learn_lesson").first


def pick(page, group, option):
    page.get_by_role("radiogroup", name=group).first.get_by_text(option, exact=True).click()
    settle(page)


def nudge(page, slider, key):
    page.get_by_role("slider", name=slider).first.press(key)
    settle(page)


def click_edge(page, one, other):
    page.locator(f"{LEARN_VIEW} canvas").wait_for()
    page.wait_for_timeout(400)
    page.mouse.click(*page.locator(LEARN_VIEW).evaluate(SPOT, [one, other]))
    settle(page)


def why(page):
    expect(headline(page)).to_contain_text("Raise exercise level from Low to Medium and lower fat")
    pick(page, "Exercise level", "Medium")
    expect(headline(page)).to_contain_text("Lower fat level from High to")


def trees(page):
    expect(page.locator(".learn-trees .leaf.positive")).to_have_count(5)
    expect(page.locator(".learn-table .marked")).to_have_count(5)
    press(page, "A case where it finds nothing")
    expect(headline(page)).to_contain_text("finds nothing. Yet there is a way")
    expect(page.locator(".learn-table .marked")).to_have_count(0)
    page.reload()
    expect(headline(page)).to_contain_text("finds nothing")
    press(page, "Reset")
    expect(headline(page)).to_contain_text("raise savings from 30 to 53")


def index(page):
    expect(headline(page)).to_contain_text(re.compile(r"Of \d{3} candidates"))
    nudge(page, "Trees", "ArrowRight")
    expect(headline(page)).to_contain_text(re.compile(r"Of 1,\d{3} candidates.*skips"))


def ads(page):
    expect(headline(page)).to_contain_text("the model predicts “high quality”", timeout=180_000)
    expect(lesson(page)).to_contain_text("learnt from synthetic ads")
    expect(lesson(page)).to_contain_text(re.compile(r"promised \+\d+% clicks.*got \+\d+%"))
    expect(page.get_by_role("table", name="Real headline tests").first).to_contain_text(
        "Every step"
    )
    first = headline(page).inner_text()
    pick(page, "Poor ad", "2")
    expect(headline(page)).not_to_have_text(first)


def hops(page):
    expect(headline(page)).to_contain_text("531–532, and the model predicts Tree", timeout=180_000)
    cut_cells = page.get_by_role("table", name="P ⊙ A").first.locator(".cut")
    expect(cut_cells).to_have_count(2)
    click_edge(page, 531, 532)
    expect(cut_cells).to_have_count(0)
    nudge(page, "Hops from the node", "Home")
    expect(lesson(page)).to_contain_text("With 1 layer, node 529 hears 3 others")


def mask(page):
    expect(lesson(page)).to_contain_text("With 1 edge cut, the model flips to Tree")
    nudge(page, "the price of a cut", "Home")
    expect(headline(page)).to_contain_text("With 3 edges cut")
    expect(lesson(page)).to_contain_text("Smallest flip so far: 1 edge, at iteration")
    charts = page.locator(".js-plotly-plot").element_handles()
    page.get_by_role("button", name="Play").first.press("Enter")
    expect(headline(page)).to_contain_text("With 0 edges cut, the model still predicts Grid")
    expect(headline(page)).to_contain_text("the model flips to Tree")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile(r"beta=0&iteration=\d+"))
    paused_at = int(page.url.rpartition("=")[2])
    page.get_by_role("button", name="Play").first.click()
    page.get_by_role("button", name="Pause").first.wait_for()
    assert int(page.get_by_role("slider", name="Iteration").first.input_value()) >= paused_at > 0
    assert [chart.evaluate("(chart) => chart.isConnected") for chart in charts] == [True, True]


def baselines(page):
    expect(headline(page)).to_contain_text("Remove the edge ")
    choose(page, "Method", "Remove one hop")
    expect(headline(page)).to_contain_text("Remove 3 edges")
    assert len(page.locator(LEARN_VIEW).evaluate(REMOVED)) == 3


def flip(page):
    expect(headline(page)).to_contain_text("The model predicts “diabetes”")
    nudge(page, "Exercise level", "ArrowRight")
    expect(headline(page)).to_contain_text("cost of 1.50: that is the proven minimum")
    pick(page, "Patient", "Hard")
    expect(headline(page)).to_contain_text("The model predicts “diabetes”")
    page.get_by_text("Show the proven minimum").first.click()
    expect(headline(page)).to_contain_text("The minimum costs 4.22")
    expect(lesson(page)).to_contain_text("No smaller change exists")


def cut(page):
    expect(headline(page)).to_contain_text("predicts Cycle for node 530")
    pick(page, "Puzzle", "Hard")
    expect(headline(page)).to_contain_text("predicts Cycle for node 531")
    click_edge(page, 232, 529)
    expect(headline(page)).to_contain_text("After 1 cut, the model predicts Cycle")
    click_edge(page, 529, 534)
    expect(headline(page)).to_contain_text("After 2 cuts")
    click_edge(page, 533, 534)
    expect(headline(page)).to_contain_text("Flipped with 3 cuts: that is the proven minimum")
    page.reload()
    expect(headline(page)).to_contain_text("Flipped with 3 cuts")
    page.get_by_text("Show the proven minimum").first.click()
    expect(lesson(page)).to_contain_text("No smaller change exists")


def limits(page):
    expect(headline(page)).to_contain_text(re.compile(r"smallest .* holds in \d of 10"))
    pick(page, "Answer", "Sturdy")
    expect(headline(page)).to_contain_text(re.compile("sturdy .* holds in 10 of 10"))
    expect(page.locator(".learn-votes .lit")).to_have_count(10)


def agent(page):
    expect(headline(page)).to_contain_text("At the start", timeout=180_000)
    nudge(page, "Move", "End")
    expect(headline(page)).to_contain_text("the agent reaches “no diabetes”")
    expect(page.locator(".learn-table .marked").nth(2)).to_have_text(
        re.compile(r"^[0-4]?\d(\.\d+)?%$")
    )


def test_a_teacher_walks_every_step_and_both_challenges(page):
    walk = [why, trees, index, ads, hops, mask, baselines, flip, cut, limits, agent]
    assert [step.__name__ for step in walk] == list(STEPS)
    page.goto("/learn")
    for step in walk:
        if step is not why:
            press(page, "Next")
            expect(page).to_have_url(re.compile(f"step={step.__name__}$"))
        step(page)
        assert not page.locator(".katex-error, [data-testid=stException]").count()


def slider(page, label):
    return page.get_by_test_id("stSlider").filter(has_text=label)


def along(element, share):
    """The point that is this `share` of the way across `element`, level with a slider's track."""
    box = element.first.bounding_box()
    return box["x"] + share * box["width"], box["y"] + 0.7 * box["height"]


def test_a_finger_solves_the_hard_patient_with_the_verdict_in_view(page):
    phone = Phone(page)
    page.goto("/learn?step=flip&level=hard")
    expect(page.get_by_role("slider")).to_have_count(6)
    settle(page)
    phone.swipe((*along(slider(page, "Sugary drinks"), 0.5), -36, 0))
    expect(headline(page)).to_contain_text("still predicts")
    expect(headline(page)).to_be_in_viewport(ratio=1)
    settle(page)
    phone.tap(*along(slider(page, "Hours of sleep"), 0.35))
    expect(headline(page)).to_contain_text("that is the proven minimum")
    expect(headline(page)).to_be_in_viewport(ratio=1)
    assert phone.scrolled == 0


def test_a_swipe_over_a_slider_or_a_chart_only_scrolls(page):
    phone = Phone(page)
    page.goto("/learn?step=index")
    chart = page.locator(".js-plotly-plot .nsewdrag")
    expect(chart).to_have_count(1)
    settle(page)
    for element, share in [
        (slider(page, "Trees"), 0.1),
        (slider(page, "Income"), 0.3),
        (chart, 0.5),
    ]:
        before = phone.scrolled
        phone.swipe((*along(element, share), 10, -130))
        settle(page)
        assert phone.scrolled > before + 50
    assert page.url.endswith("step=index")
    expect(page.locator(".hovertext")).to_have_count(0)
    expect(headline(page)).to_be_in_viewport(ratio=1)


def test_the_widest_steps_fit_a_phone(page):
    Phone(page)
    for step, widest in [("trees", ".learn-trees figure"), ("hops", ".learn-matrices table")]:
        page.goto(f"/learn?step={step}")
        expect(page.locator(widest)).to_have_count(3, timeout=180_000)
        settle(page)
        boxes = [each.bounding_box() for each in page.locator(widest).all()]
        assert all(box["x"] >= 0 and box["x"] + box["width"] <= 390 for box in boxes)
        assert page.get_by_test_id("stMain").evaluate("(main) => main.scrollWidth") <= 390
        expect(headline(page)).to_be_in_viewport(ratio=1)
