"""Rate: one suggestion at a time, from a study's link or from the practice study."""

from pages.parts.layout import page
from pages.parts.study.rating import draw_rating
from pages.parts.text import input_errors

with page("Rate"), input_errors():
    draw_rating()
