import pytest
from playwright.sync_api import expect

from benchmarks.driving import click_in_graph, settle


def test_both_examples_are_live_and_come_back_from_their_link(page):
    page.goto("/")
    patient, graph = (
        page.locator(f".st-key-home_{name}_answer").first for name in ("patient", "graph")
    )
    expect(graph).to_contain_text("Remove the edge 531–532", timeout=180_000)
    page.get_by_role("slider", name="Fat").first.press("ArrowLeft")
    expect(patient).not_to_contain_text("fat level")
    click_in_graph(page, 530)
    expect(graph).to_contain_text("for node 530")
    click_in_graph(page, 529, 534)
    expect(graph).to_contain_text("529–534")
    settle(page)
    answers = patient.inner_text(), graph.inner_text()

    page.reload()
    expect(patient).to_have_text(answers[0])
    expect(graph).to_have_text(answers[1])
    page.get_by_role("button", name="Reset").first.click()
    expect(patient).to_contain_text("lower fat level from High to Average")
    expect(graph).to_contain_text("for node 529")


@pytest.mark.parametrize(
    ("button", "words"),
    [
        ("Open the experiments", "Tweaks per record"),
        ("Upload a table", "Upload a table to begin"),
    ],
)
def test_it_leads_each_user_on(page, button, words):
    page.goto("/")
    page.get_by_role("button", name=button).first.click()
    expect(page.get_by_text(words).first).to_be_visible()
