"""An ad's features, in the eight groups of Silvestri's talk, and the ways to act on each."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class AdFeature:
    """One feature of an ad, and the advice for changing it.

    A plan may raise it only if `more` says how, and lower it only if `less` says how.
    """

    label: str
    more: str = ""
    less: str = ""
    formula: str = ""  # a total or a ratio, which follows its parts
    is_switch: bool = False  # 1 if the page has it, else 0
    step: int = 1  # nobody edits a page to exactly 437 words
    difficulty: float = 1.0
    group: str = ""

    @property
    def way_to_act(self) -> str:
        if self.formula:
            return "Follows its parts."
        return f"{self.more} {self.less}".strip() or "The past cannot be changed."


def _switch(label: str, how: str) -> AdFeature:
    # Turning a switch on moves it two standard deviations, which overstates the real effort.
    return AdFeature(label, more=how, is_switch=True, difficulty=0.5)


_GROUPS = {
    "Language": {
        "ADULT_SCORE": AdFeature("adult words (from a word list)", less="Reword the ad."),
        "HATE_SCORE": AdFeature("hostile words (from a word list)", less="Reword the ad."),
        "SPAM_SCORE": AdFeature(
            "spam words (from a word list)", less="Say what the offer is instead of pushing it."
        ),
        "NUM_CAPITAL_WORDS": AdFeature("words in capitals", less="Write the ad in sentence case."),
        "NUM_EXCLAMATIONS": AdFeature("exclamation marks", less="End sentences with a full stop."),
    },
    "Structure (DOM)": {
        "LANDING_MAIN_TEXT_LENGTH": AdFeature(
            "words of main text",
            more="Say more about the offer on the page.",
            less="Move detail to other pages.",
            step=50,
        ),
        "LANDING_OTHER_TEXT_LENGTH": AdFeature(
            "words around the main text", less="Trim menus, banners and the footer.", step=20
        ),
        "LANDING_TEXT_LENGTH": AdFeature(
            "words on the page", formula="LANDING_MAIN_TEXT_LENGTH + LANDING_OTHER_TEXT_LENGTH"
        ),
        "LANDING_MAIN_TEXT_RATIO": AdFeature(
            "main text's share of the words",
            formula="round(LANDING_MAIN_TEXT_LENGTH / max(LANDING_TEXT_LENGTH, 1), 2)",
        ),
        "LINKS_INTERNAL_COUNT": AdFeature(
            "links within the site",
            more="Link to related pages.",
            less="Shorten the menus and the footer.",
        ),
        "LINKS_EXTERNAL_COUNT": AdFeature(
            "links to other sites",
            more="Link to reviews or sources.",
            less="Drop partner and social links.",
        ),
        "LINKS_TOTAL_COUNT": AdFeature(
            "links in all", formula="LINKS_INTERNAL_COUNT + LINKS_EXTERNAL_COUNT"
        ),
        "LINKS_MAIN_LENGTH_TOTAL_RATIO": AdFeature(
            "words of main text for each link",
            formula="round(LANDING_MAIN_TEXT_LENGTH / max(LINKS_TOTAL_COUNT, 1), 1)",
        ),
        "NUM_HEADINGS": AdFeature(
            "headings", more="Give each section a heading.", less="Merge short sections."
        ),
        "NUM_SCRIPTS": AdFeature("scripts", less="Remove trackers and widgets that nobody uses."),
    },
    "Readability": {
        "NUM_TITLE_WORDS": AdFeature(
            "words in the ad's title",
            more="Name the product and its benefit.",
            less="Keep the title to one idea.",
        ),
        "NUM_BODY_WORDS": AdFeature(
            "words in the ad's text",
            more="Add a concrete detail.",
            less="Leave detail to the page.",
            step=5,
        ),
        "NUM_AD_WORDS": AdFeature("words in the ad", formula="NUM_TITLE_WORDS + NUM_BODY_WORDS"),
        "READABILITY_AD_SCORE": AdFeature(
            "the ad's reading grade", less="Use shorter words and sentences in the ad."
        ),
        "READABILITY_SUMMARY_SCORE": AdFeature(
            "the page's reading grade",
            less="Use shorter words and sentences on the page.",
            difficulty=1.5,
        ),
    },
    "Mobile": {
        "VIEW_PORT": _switch(
            "a layout that fits the screen",
            'Put <meta name="viewport" content="width=device-width"> in the page\'s head.',
        ),
        "CLICK_TO_CALL": _switch(
            "a tap-to-call button", 'Link the phone number: <a href="tel:...">Call us</a>.'
        ),
        "MEDIA_QUERIES": _switch(
            "styles for small screens",
            "Add an @media (max-width: ...) rule, unless a separate style file has one already: "
            "CFX cannot see those.",
        ),
        "TOUCH_ICON": _switch(
            "a home-screen icon", 'Put <link rel="apple-touch-icon"> in the page\'s head.'
        ),
    },
    "Media": {
        "NUM_IMAGES": AdFeature(
            "images", more="Show the product in use.", less="Keep only the best pictures."
        ),
        "NUM_VIDEOS": AdFeature(
            "video and sound clips", more="Add a short demonstration.", less="Remove a clip."
        ),
        "NUM_FRAMES": AdFeature("embedded frames", less="Remove maps, feeds and banners."),
        "NUM_MEDIA": AdFeature("media in all", formula="NUM_IMAGES + NUM_VIDEOS + NUM_FRAMES"),
    },
    "Input": {
        "NUM_INPUT_TEXT": AdFeature(
            "fields to type in", more="Offer a short form.", less="Ask only what you need now."
        ),
        "NUM_INPUT_CHECKBOX": AdFeature(
            "tick boxes", more="Let visitors choose extras.", less="Leave extras for a later step."
        ),
        "NUM_INPUT_DROPDOWN": AdFeature(
            "drop-down menus", more="Offer a list to choose from.", less="Choose a default instead."
        ),
        "NUM_INPUT_RADIO": AdFeature(
            "radio buttons", more="Show the choices side by side.", less="Offer fewer choices."
        ),
        "NUM_INPUT_TOTAL": AdFeature(
            "form fields in all",
            formula="NUM_INPUT_TEXT + NUM_INPUT_CHECKBOX + NUM_INPUT_DROPDOWN + NUM_INPUT_RADIO",
        ),
        "NUM_BUTTONS": AdFeature(
            "buttons", more="Add a clear next step.", less="Keep one main action."
        ),
    },
    "Content and similarity": {
        "NUM_CONCEPTS_SHARED": AdFeature(
            "key terms that the ad and the page share",
            more="Use the page's main words in the ad.",
        ),
        "NUM_CONCEPTS_AD_ONLY": AdFeature(
            "key terms that are only in the ad", less="Drop words that the page never mentions."
        ),
        "NUM_CONCEPTS_PAGE_ONLY": AdFeature(
            "key terms that are only on the page",
            less="Keep the page to the ad's subject.",
            difficulty=2,
        ),
        "NUM_CONCEPT_ANNOTATION": AdFeature(
            "key terms in all",
            formula="NUM_CONCEPTS_SHARED + NUM_CONCEPTS_AD_ONLY + NUM_CONCEPTS_PAGE_ONLY",
        ),
        "SIMILARITY_WIKI_IDS": AdFeature(
            "overlap of key terms (Jaccard)",
            formula="round(NUM_CONCEPTS_SHARED / max(NUM_CONCEPT_ANNOTATION, 1), 2)",
        ),
    },
    "History": {
        "HISTORICAL_DWELLTIME": AdFeature("past dwell time (seconds)"),
        "HISTORICAL_BOUNCE_RATE": AdFeature("past bounce rate (%)"),
    },
}

FEATURES = {
    name: replace(feature, group=group)
    for group, features in _GROUPS.items()
    for name, feature in features.items()
}
"""Each total or ratio comes after its parts."""

HISTORY = list(_GROUPS["History"])
