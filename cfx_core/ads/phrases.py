"""The stock of words that the synthetic ads are written from. No such businesses exist."""

# product -> what it is good for, and things that its page talks about
TRADES = {
    "walking boots": ("dry feet on wet trails", "leather soles laces sizes grip ankles"),
    "coffee beans": ("a better cup each morning", "roast aroma blends farms grinders filters"),
    "car insurance": ("fair cover for careful drivers", "claims quotes repairs excess cover fees"),
    "language lessons": (
        "easy talk on your travels",
        "tutors classes grammar levels exams homework",
    ),
    "garden tools": ("less work in the garden", "spades handles steel shears hoses rakes"),
    "city breaks": ("a weekend to remember", "hotels flights museums tours rooms dates"),
    "solar panels": ("lower bills all year", "roofs batteries meters fitting surveys grants"),
    "mattresses": ("deep sleep every night", "springs foam covers firmness trials pillows"),
    "meal kits": ("fresh dinners in minutes", "recipes portions menus spices boxes vegetables"),
    "bicycles": ("a quicker ride to work", "frames brakes gears tyres saddles lights"),
}

TITLES = (
    "{Product} for {benefit}",
    "New {product} this season",
    "Compare {product} today",
    "The {product} that people keep",
    "Thinking about {product}?",
    "{Benefit}, at a fair price",
    "See what is new this week",
    "You need to see this offer",
)
AD_SENTENCES = (
    "Choose your {a} and {b} online.",
    "Our {product} mean {benefit}.",
    "Ask us about {a} and {b}.",
    "We explain the {a} before you pay.",
    "Orders are easy to change.",
    "Thousands have switched already.",
    "Prices drop this weekend.",
    "Experience uncompromising professional excellence.",
    "Discover revolutionary possibilities immediately.",
)
PUSHES = (
    "Act now!",
    "Click here!",
    "Limited time!",
    "Amazing deals!",
    "Hurry, last chance!",
    "Results guaranteed!",
    "Free gift inside!",
)
SUGGESTIVE = ("Sexy new looks.", "A naughty little treat.")
HOSTILE = ("Only idiots pay more.", "Killer prices.")

PLAIN_SENTENCES = (
    "We sell {product} that give you {benefit}.",
    "You can pick the {a} that you like.",
    "We check the {a} and the {b} for you.",
    "Not sure about {a}? Just ask.",
    "Good {product} start with good {a}.",
    "It takes a few days to sort out the {a}.",
    "If you change your mind, tell us.",
    "The price that you see is the price that you pay.",
    "Our guide to {a} is short and clear.",
    "Most people look at the {a} first and the {b} next.",
)
DENSE_SENTENCES = (
    "Our comprehensive portfolio of {product} incorporates individually configurable {a} alongside "
    "independently evaluated {b}.",
    "Prospective customers are encouraged to familiarise themselves with the documentation "
    "concerning {a} before initiating a transaction.",
    "Notwithstanding seasonal fluctuations in availability, specifications regarding {a} and {b} "
    "remain substantially unchanged.",
    "Additional information about {a} is obtainable from representatives throughout conventional "
    "business hours.",
    "Continuous investment in {a} demonstrates our organisation's commitment to delivering "
    "{benefit}.",
)
SMALL_PRINT = (
    "Prices include tax.",
    "Offers may end at any time.",
    "We use cookies to count visits.",
    "All rights reserved.",
    "See the full terms before you order.",
)
MENU = ("Home", "Shop", "Offers", "Guides", "News", "Help", "Returns", "About", "Jobs", "Contact")
