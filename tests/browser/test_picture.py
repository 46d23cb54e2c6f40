"""The picture of a graph under a quick mouse, a keyboard and fingers."""

from playwright.sync_api import expect

from benchmarks.driving import GRAPH_VIEW, LEARN_VIEW, SPOT, settle
from tests.browser.actions import sentence
from tests.browser.test_graph import highlighted, open_graph
from tests.browser.touch import Phone

CAMERA = "({ view: { network } }) => [network.getScale(), network.getViewPosition()]"
RED_PIXELS = """(canvas) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const isRed = (red, at) => at % 4 === 0 && red > 200 && data[at + 1] + data[at + 2] < 100;
    return data.filter(isRed).length;
}"""


def test_quick_clicks_and_keys_all_count_and_the_cut_shows_at_any_zoom(page):
    open_graph(page)
    view = page.locator(GRAPH_VIEW)
    clicks = [[529, 530], [232, 529], [533, 534], [232, 529], [530, 531]]
    for place in [view.evaluate(SPOT, ends) for ends in clicks]:
        page.mouse.click(*place)
    expect(page.get_by_text("Remove 530–531").first).to_be_visible()
    assert highlighted(page) == [[529, 530], [530, 531], [531, 532], [533, 534]]
    expect(page.get_by_text("Remove 533–534").first).to_be_in_viewport(ratio=1)

    page.mouse.move(0, 0)
    picture = view.get_by_role("application")
    picture.press("ArrowDown")
    expect(view.get_by_role("status")).to_contain_text("Node 529")
    picture.press("ArrowDown")
    node = view.get_by_role("status").inner_text().split()[1]
    picture.press("Enter")
    expect(sentence(page)).to_contain_text(f"for node {node}")
    answer = highlighted(page)
    picture.press("ArrowRight")
    picture.press("Enter")
    expect(page.get_by_role("button", name="Back to the answer").first).to_be_visible()
    assert abs(len(highlighted(page)) - len(answer)) == 1

    page.get_by_role("button", name="Back to the answer").first.click()
    page.get_by_text("Whole graph").first.click()
    page.wait_for_function("(root) => root.view.nodes.length === 871", arg=view.element_handle())
    for key in ("-", "+", "+"):
        picture.press(key)
        assert view.locator("canvas").evaluate(RED_PIXELS) > 150


def test_on_a_phone_a_swipe_scrolls_and_taps_solve_the_puzzle_in_view(page):
    phone = Phone(page)
    page.goto("/learn?step=cut&level=hard")
    view, verdict = page.locator(LEARN_VIEW), page.locator(".st-key-learn_headline").first
    view.locator("canvas").wait_for(timeout=120_000)
    settle(page)
    fitted = view.evaluate(CAMERA)
    phone.swipe((195, view.bounding_box()["y"] + 60, 0, -200))
    assert phone.scrolled > 100 and view.evaluate(CAMERA) == fitted

    phone.tap(*view.evaluate(SPOT, [533]))  # a node, which must neither take the ring nor cut
    for x, y in [view.evaluate(SPOT, ends) for ends in ([232, 529], [529, 534], [533, 534])]:
        phone.tap(x + 5, y + 14)
    expect(verdict).to_contain_text("Flipped with 3 cuts: that is the proven minimum")
    expect(verdict).to_be_in_viewport(ratio=1)
    expect(view.get_by_role("status")).to_be_empty()
    assert view.evaluate("({ view }) => (view.choice ?? view.data).focus") == 531

    y = view.bounding_box()["y"] + 120
    phone.swipe((170, y, -60, 0), (220, y, 60, 0))
    assert view.evaluate(CAMERA)[0] > 2 * fitted[0]
    page.get_by_role("button", name="Reset").first.click()
    expect(verdict).to_contain_text("The model predicts Cycle for node 531")
    settle(page)
    assert view.evaluate(CAMERA) == fitted
