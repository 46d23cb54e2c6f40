"""Made-up ads, written out as real text and HTML, with dwell times from a made-up rule.

Yahoo's ads are private. Nothing here is evidence about real advertising.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from jinja2 import Template
from scipy.special import expit

from cfx_core.ads import phrases
from cfx_core.ads.exports.report import SYNTHETIC
from cfx_core.ads.features import Ad, feature_table, read_ad
from cfx_core.export import to_csv_file, to_zip

COUNT = 1500
_PAGE = Template(
    """<!doctype html>
<!-- A synthetic landing page. The business does not exist. -->
<html lang="en">
<head>
  <title>{{ heading }}</title>
  {% if has(0.6) %}
  <meta name="viewport" content="width=device-width, initial-scale=1">
  {% endif %}
  {% if has(0.4) %}
  <link rel="apple-touch-icon" href="/icon.png">
  {% endif %}
  {% if has(0.5) %}
  <style>@media (max-width: 600px) { nav { font-size: 90% } }</style>
  {% endif %}
  <link rel="canonical" href="https://shop.example.com/">
</head>
<body>
  <nav>
    {% for n in some(22) %}
    <a href="/page-{{ n }}">{{ pick(phrases.MENU) }}</a>
    {% endfor %}
  </nav>
  <main>
    <h1>{{ heading }}</h1>
    {% if has(0.35) %}
    <a href="tel:+12025550100">Call us</a>
    {% endif %}
    {% for topic, paragraph in sections %}
    {% if has(0.6) %}
    <h2>{{ topic | capitalize }}</h2>
    {% endif %}
    <p>{{ paragraph }}</p>
    {% endfor %}
    {% for tag, usual in repeated.items() %}
    {% for n in some(usual) %}
    {{ tag.format(n=n) }}
    {% endfor %}
    {% endfor %}
  </main>
  <footer>
    {% for n in some(6) %}
    <a href="https://partner-{{ n }}.example.org/">Partner {{ n }}</a>
    {% endfor %}
    <p>{% for n in some(8) %}{{ pick(phrases.SMALL_PRINT) }} {% endfor %}</p>
  </footer>
  {% for n in some(7) %}
  <script src="/script-{{ n }}.js"></script>
  {% endfor %}
</body>
</html>
""",
    trim_blocks=True,
    lstrip_blocks=True,
)
_USUAL_COUNTS = {
    '<img src="/photo-{n}.jpg" alt="">': 5,
    '<video src="/clip-{n}.mp4" controls></video>': 0.4,
    '<iframe src="/widget-{n}"></iframe>': 0.8,
    '<input name="answer-{n}">': 3,
    '<input type="checkbox" name="extra-{n}">': 1.5,
    '<select name="choice-{n}"><option>Standard</option></select>': 1,
    '<input type="radio" name="plan" value="{n}">': 1.5,
    "<button>Continue</button>": 2,
}


@dataclass(frozen=True)
class _Writer:
    random: np.random.Generator
    product: str

    def has(self, chance: float) -> bool:
        """True with the probability `chance`."""
        return self.random.random() < chance

    def some(self, usual: float) -> range:
        """The numbers from 1 to a random count, which averages `usual` but can be far larger."""
        return range(1, 1 + self.random.negative_binomial(3, 3 / (3 + usual)))

    def pick(self, choices: Sequence[str]) -> str:
        return choices[int(self.random.integers(len(choices)))]

    def fill(self, sentence: str) -> str:
        benefit, topics = phrases.TRADES[self.product]
        a, b = self.random.choice(topics.split(), 2, replace=False)
        blanks = {"product": self.product, "benefit": benefit, "a": a, "b": b}
        return sentence.format(**blanks, **{k.title(): v.capitalize() for k, v in blanks.items()})

    def creative(self) -> tuple[str, str]:
        title = self.fill(self.pick(phrases.TITLES))
        chosen = self.random.choice(phrases.AD_SENTENCES, self.random.integers(1, 4), replace=False)
        sentences = list(map(self.fill, chosen))
        sentences += [
            self.pick(each) for each in (phrases.SUGGESTIVE, phrases.HOSTILE) if self.has(0.08)
        ]
        pushes = self.random.permutation(phrases.PUSHES)[: len(self.some(0.8))]
        sentences += [push.upper() if self.has(0.3) else push for push in pushes]
        return title, " ".join(sentences)

    def page(self) -> str:
        density = self.random.beta(1.5, 4)

        def sentence() -> str:
            stock = phrases.DENSE_SENTENCES if self.has(density) else phrases.PLAIN_SENTENCES
            return self.fill(self.pick(stock))

        sections = [
            (self.fill("{a}"), " ".join(sentence() for _ in range(self.random.integers(3, 7))))
            for _ in range(1 + len(self.some(4)))
        ]
        return _PAGE.render(
            heading=self.fill("{Product}: {benefit}"),
            sections=sections,
            repeated=_USUAL_COUNTS,
            phrases=phrases,
            has=self.has,
            some=self.some,
            pick=self.pick,
        )


def synthetic_ad(number: int) -> Ad:
    """The made-up ad with this `number`, which is always the same. It has no history."""
    random = np.random.default_rng([0, number])
    writer = _Writer(random, str(random.choice(list(phrases.TRADES))))
    return Ad(*writer.creative(), writer.page())


def appeal(features: pd.DataFrame) -> pd.Series:
    """The made-up effect of `features` on the logarithm of dwell time."""
    return (
        0.45 * features["VIEW_PORT"]
        + 0.30 * features["CLICK_TO_CALL"]
        + 0.15 * features["MEDIA_QUERIES"]
        + 0.07 * features["NUM_IMAGES"].clip(upper=6)
        + 1.50 * features["SIMILARITY_WIKI_IDS"]
        - 0.30 * np.log(features["LANDING_MAIN_TEXT_LENGTH"] / 350).abs()
        - 0.015 * features["LINKS_TOTAL_COUNT"]
        - 0.05 * features["READABILITY_SUMMARY_SCORE"]
        - 0.04 * features["NUM_INPUT_TOTAL"]
        - 0.02 * features["NUM_SCRIPTS"]
        - 0.14 * features["SPAM_SCORE"]
        - 0.30 * (features["ADULT_SCORE"] + features["HATE_SCORE"])
    )


def synthetic_table(count: int = COUNT) -> pd.DataFrame:
    """The first `count` ads: their title, body, dwell time and features."""
    ads = list(map(synthetic_ad, range(count)))
    table = feature_table(map(read_ad, ads))
    brand, luck, past_luck, bounce_luck, draw = np.random.default_rng(1).normal(size=(count, 5)).T
    level = np.log(100) + 0.2 * brand
    past = level + 0.3 * appeal(table) + 0.2 * past_luck
    has_history = draw < 0.25  # three ads in five
    table["HISTORICAL_DWELLTIME"] = np.exp(past - 0.35).round().where(has_history)
    bounce_rate = 100 * expit(3.3 - past + 0.3 * bounce_luck)
    table["HISTORICAL_BOUNCE_RATE"] = bounce_rate.round().where(has_history)
    text = {"title": [ad.title for ad in ads], "body": [ad.body for ad in ads]}
    dwell_time = np.exp(level + appeal(table) + 0.25 * luck).round(1)
    return pd.DataFrame({**text, "dwell time": dwell_time}).join(table)


def sample_files(count: int = 200) -> tuple[bytes, bytes]:
    """The first `count` ads as files to upload: a CSV table, and a zip of their pages."""
    pages = {f"{SYNTHETIC}{number + 1}.html": synthetic_ad(number).html for number in range(count)}
    table = synthetic_table(count).rename(columns={"body": "text"}).assign(page=list(pages))
    return to_csv_file(table[["title", "text", "page", "dwell time"]]), to_zip(pages)
