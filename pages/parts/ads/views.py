"""The views of the ads page, which other pages can open."""

from pages.parts.controls import Choice

ONE_AD, VARIANTS, REPORT, TALK = "ad", "variants", "report", "talk"
TITLES = {
    ONE_AD: "One ad",
    VARIANTS: "Variants",
    REPORT: "Your report",
    TALK: "Case study",
}
VIEW = Choice("ads", "view", TITLES, survives_reset=True)
