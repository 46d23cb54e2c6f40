"""The figures that a teacher or a presenter is told to say are those that the pages compute."""

from dataclasses import replace

from cfx_core.locations import APP_FOLDER
from cfx_core.tabular import examples
from pages.parts.learn.lessons import ads, patients

DEMO, LESSON = (
    (APP_FOLDER / "docs" / name).read_text("utf-8") for name in ("demo.md", "teaching.md")
)


def test_the_lessons_counts_of_retrained_models():
    smallest, sturdy = patients.smallest_and_sturdy()["hardest"].values()
    assert f"The smallest {smallest.holds}" in LESSON
    assert f"costs more, and holds in all {sturdy.holds.accepting}." in LESSON


def test_the_demos_counts_of_retrained_models():
    bundle = patients.clinic()
    refused = replace(bundle.rules, locked=[*bundle.rules.locked, "fat level"])
    results = [
        bundle.explainer.explain(examples.PATIENT, bundle.target, rules=rules, sturdy=sturdy)
        for rules, sturdy in [(bundle.rules, False), (refused, False), (refused, True)]
    ]
    records = [result.tweaks[0].record for result in results]
    first, next_best, sturdy = bundle.explainer.holds(records, bundle.target)
    assert f"the first advice {first}, this holds in {next_best.accepting} of 10" in DEMO
    assert f"asks more, and holds in {sturdy.accepting} of 10" in DEMO


def test_what_plans_promised_and_got():
    promised, got = ads.real_tests()[0].iloc[-1][["promised", "measured"]]
    assert f"promised {promised:+.0%} clicks and got {got:+.0%}" in LESSON
    assert f"{promised:.0%} more clicks, and headlines that followed them got {got:.0%}" in DEMO
