"""The study that the benchmarks rate."""

from dataclasses import replace

from cfx_core.ads.example import example_model
from cfx_core.study.content import Draft
from cfx_core.study.population import EXAMPLE_ADS, Population
from cfx_core.study.sampling import draw_study


def example_study() -> Draft:
    """A hundred items: the suggestions for ten synthetic ads, ten times over."""
    drawn = draw_study(Population.of_ads(example_model(), EXAMPLE_ADS), ["exact"], 10)
    return replace(drawn, items=drawn.items * 10)
