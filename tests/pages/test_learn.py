import pytest


def headline(app):
    assert not app.exception
    return next(each.value for each in app.markdown if each.value.startswith("####"))


def press(app, label):
    return next(button for button in app.button if button.label == label).click().run()


def test_a_link_restores_the_controls_and_reset_keeps_the_step(open_page):
    app = open_page("learn", step="trees", income="10", savings="10")
    assert "finds nothing" in headline(app)
    app.select_slider(key="learn_trees_epsilon").set_value(0.5).run()
    assert headline(app).startswith("#### To get the loan, raise income from 10 to 65")
    assert app.query_params.keys() == {"step", "income", "savings", "epsilon"}
    press(app, "Reset")
    assert "raise savings from 30 to 53" in headline(app)
    assert app.query_params.keys() == {"step"}


def test_a_link_may_spell_a_number_as_the_slider_does(open_page):
    app = open_page("learn", step="trees", epsilon="1.00")
    assert app.select_slider(key="learn_trees_epsilon").value == 1 and not app.warning


def test_matrices_that_leave_out_the_cut_claim_no_prediction(open_page):
    words = " ".join(each.value for each in open_page("learn", step="hops", hops="1").markdown)
    assert "hears 3 others. This model has 3" in words and "On A the model" not in words


def test_a_step_is_as_it_was_left(open_page):
    app = open_page("learn", exercise="High", fat="Low")
    press(app, "Next")
    assert app.query_params.keys() == {"step"}
    assert "already predicts “no diabetes”" in headline(press(app, "Back"))


@pytest.mark.parametrize(
    "link",
    [{"step": "os"}, {"step": "trees", "income": "-4"}, {"step": "cut", "cut": "1-2"}],
    ids=str,
)
def test_a_damaged_link_opens_the_first_step_with_a_note(open_page, link):
    app = open_page("learn", **link)
    assert "damaged" in app.warning[0].value
    assert "Raise exercise level" in headline(app)


@pytest.mark.parametrize(
    ("step", "value", "words"),
    [
        ("trees", "100", "the loan is approved"),
        ("trees", "0", "finds nothing"),
        ("index", "100", "approved already"),
        ("index", "0", "candidates"),
    ],
)
def test_the_corners_of_the_plane_have_an_answer(open_page, step, value, words):
    assert words in headline(open_page("learn", step=step, income=value, savings=value))


def test_a_flip_that_costs_too_much_is_not_called_the_minimum(open_page):
    app = open_page("learn", step="flip", exercise_level="Medium", smoker="No")
    assert headline(app) == "#### Flipped at a cost of 3.00. It can be done for less."


def test_the_first_step_speaks_of_the_age_that_is_set(open_page):
    app = open_page("learn", age="25")
    assert headline(app).startswith("#### At 25, his risk is")
    assert not [each for each in app.markdown if "45" in each.value or "drinks" in each.value]
