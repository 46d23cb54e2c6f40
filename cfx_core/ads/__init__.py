"""Advice on ads.

`wording/` scores and plans a headline, `exports/` learns from a team's own report, and `landing/`
reads a landing page. The modules beside them are the talk's case study: 42 features of an ad, a
forest that was trained on synthetic ads, and its plans.
"""
