import re

from playwright.sync_api import expect

from benchmarks.driving import choose, settle
from tests.browser.actions import press, sentence


def test_the_shown_link_opens_the_same_page_and_back_and_reset_undo(page):
    page.goto("/record")
    expect(sentence(page)).to_contain_text("lower fat level", timeout=180_000)
    first = sentence(page).inner_text()
    choose(page, "smoker", "Yes")
    press(page, "I can't do that: fat level")
    expect(page).to_have_url(re.compile("locked"))
    locked = sentence(page).inner_text()
    press(page, "Link")
    expect(page.get_by_test_id("stCode").first).to_have_text(page.url)

    other = page.context.new_page()
    other.goto(page.url)
    expect(sentence(other)).to_have_text(locked)
    settle(other)
    press(other, "Reset")
    expect(sentence(other)).to_have_text(first)
    expect(other).to_have_url(re.compile("/record$"))
    press(other, "I can't do that: exercise level")  # the reset values must last
    expect(other).to_have_url(re.compile(r"/record\?change.exercise\+level=locked$"))

    page.go_back()
    expect(sentence(page)).to_contain_text("lower fat level")
    expect(page).to_have_url(re.compile(r"/record\?value.smoker=Yes$"))


def test_one_examples_choices_do_not_follow_to_another(page):
    page.goto("/record?value.age=30&model=tree&tab=Compare&view=The+talk%27s+method&epsilon=0.5")
    expect(page.get_by_text("ε, in standard deviations").first).to_be_visible(timeout=180_000)
    expect(page.get_by_text("Decision tree").first).to_be_visible()
    page.get_by_text("Breast cancer").first.click()
    expect(sentence(page)).to_contain_text("benign")
    expect(page).to_have_url(re.compile(r"^(?!.*age=).*data=Breast"))
    expect(page.get_by_text("This link is damaged")).to_have_count(0)
    page.reload()
    expect(sentence(page)).to_contain_text("benign")
    expect(page.get_by_text("This link is damaged")).to_have_count(0)


def test_a_damaged_link_says_so_until_the_next_change(page):
    page.goto("/record?data=Breast+cancer&row=<b>0</b>")
    note = page.get_by_text("This link is damaged at “row=<b>0</b>”")
    expect(note.first).to_be_visible(timeout=180_000)
    expect(sentence(page)).to_contain_text("no diabetes")
    expect(page).to_have_url(re.compile("/record$"))
    press(page, "I can't do that")
    expect(note).to_have_count(0)
