import pytest

from cfx_core.ads.landing.facts import COMPARED, CONTENT, PHONES, PROMISE, page_facts
from cfx_core.ads.landing.reader import read_page
from cfx_core.ads.landing.real_pages import usual_ranges

VIEWPORT = '<meta name="viewport" content="width=device-width">'
STYLES = "<style>@media (max-width: 40em) { p { margin: 0 } }</style>"
STORY = "<p>Our walking boots are cut from waxed leather, and keep your feet dry all year.</p>" * 20


def shop(more="", title="Boots", head=VIEWPORT + STYLES):
    body = f"<main><h1>Walking boots</h1><img><h2>Why</h2>{STORY}{more}</main>"
    return f"<head><title>{title}</title>{head}</head>{body}"


def findings(html, ad="", **more):
    """What is not fine."""
    return [fact for fact in page_facts(read_page(html), ad, **more) if fact.verdict != "fine"]


def test_a_sound_page_is_fine_on_every_topic():
    facts = page_facts(read_page(shop()), "Shop leather boots that keep feet dry")
    assert [fact.topic for fact in facts] == [CONTENT, PHONES, PROMISE, COMPARED]
    assert {fact.verdict for fact in facts} == {"fine"}


@pytest.mark.parametrize(
    "words", ["404", "Page not found", "Oops! That page can’t be found.", "Seite nicht gefunden"]
)
def test_an_error_page_is_only_that_however_fit_for_phones(words):
    html = f'{VIEWPORT}<h1>{words}</h1><a href="tel:+12025550100">Call us</a>'
    [fact] = page_facts(read_page(html), "Walking boots")
    assert (fact.verdict, fact.evidence) == ("problem", (f"“{words}”",))
    assert "error page" in fact.sentence


def test_a_long_page_is_an_error_by_its_status_or_a_plain_title():
    assert "(410)" in findings(shop(), status=410)[0].sentence
    assert "error page" in findings(shop(title="Page not found | Acme"))[0].sentence


@pytest.mark.parametrize("title", ["Peugeot 404 parts", "Fix 404 not found errors", "501 jeans"])
def test_a_page_may_be_about_such_numbers(title):
    assert findings(shop(title=title)) == []


@pytest.mark.parametrize(
    ("html", "verdict", "words"),
    [
        ("<img src=a.jpg>", "problem", "no text"),
        ("<p>Coming soon", "problem", "“Coming soon”"),
        ("<div id=app></div><script src=app.js></script>", "unknown", "Scripts may add it"),
        ("<title>Just a moment...</title>", "unknown", "check for robots"),
        (shop("<p>Lorem ipsum dolor sit amet."), "problem", "“Lorem ipsum dolor sit amet”"),
    ],
)
def test_a_page_without_real_text_says_so(html, verdict, words):
    [fact] = findings(VIEWPORT + STYLES + html, "Walking boots")
    assert (fact.topic, fact.verdict) == (CONTENT, verdict)
    assert words in fact.in_words


@pytest.mark.parametrize(
    ("head", "verdict", "words"),
    [
        (STYLES, "problem", f"lacks: {VIEWPORT}"),
        ('<meta name="viewport" content="width=1024, initial-scale=1">', "problem", "width=1024"),
        (VIEWPORT + '<link rel="stylesheet" href="a.css">', "unknown", "does not read"),
    ],
)
def test_fitness_for_phones(head, verdict, words):
    [fact] = findings(shop(head=head))
    assert (fact.topic, fact.verdict) == (PHONES, verdict)
    assert words in fact.in_words


@pytest.mark.parametrize(
    ("ad", "on_page", "missing"),
    [
        ("Boots: 20% off", "Now 120% warmer, and 25% off", ["20%"]),
        ("Boots: 20% off", "Take 20 percent off", []),
        ("Boots from €1,200", "From 1.200,00 €", []),
        ("Boots from €80", "From EUR 80", []),
        ("Boots from $49", "From $49.99 or £49", ["$49"]),
        ("Leather boots, free shipping", "Delivery is always free", []),
        ("Leather boots, free shipping", "Shipping costs $5", ["free shipping"]),
        ("Winter sale", "<span>Winter</span><span>Sale</span>", []),
        ("Waxing a walking boot", "", []),
        ("Cheap flights to Lisbon, in boots", "", ["Cheap", "flights", "Lisbon"]),
    ],
)
def test_what_the_ad_promises_and_the_page_lacks_is_named(ad, on_page, missing):
    facts = findings(shop(f"<p>{on_page}</p>"), ad)
    assert [each.strip("“”") for fact in facts for each in fact.evidence] == missing
    assert all((fact.topic, fact.verdict) == (PROMISE, "problem") for fact in facts)


def test_a_count_far_from_real_pages_names_its_elements():
    most = usual_ranges()["NUM_INPUT_TEXT"].high
    fields = [f'<input placeholder="Answer {number}">' for number in range(most + 1)]
    assert findings(shop("".join(fields[:most]))) == []
    [fact] = findings(shop("".join(fields)))
    assert (fact.topic, fact.verdict) == (COMPARED, "unusual")
    assert fact.sentence.startswith(f"Fields to type in: {most + 1}, more than on 98% of real")
    assert fact.evidence[:2] == ("“Answer 0”", "“Answer 1”")
