"""What the visitor has on the ads page, as the source of a study."""

from dataclasses import replace

from cfx_core.study.headlines import Headlines, RealAd
from pages.parts.ads.adviser import adviser_for
from pages.parts.ads.editor import edited_ad
from pages.parts.ads.wishes import visitors_wishes
from pages.parts.ads.worklist import team_ads


def visitors_headlines() -> Headlines | None:
    """The report's ads and the one in the editor, or None if there are neither."""
    own, table = edited_ad(), team_ads(visitors_wishes())
    ads = [] if table is None else [RealAd(**row) for row in table.to_dict("records")]
    if (first := own or next(iter(ads), None)) is None:
        return None
    adviser = adviser_for(first.title)
    if table is not None and table.attrs["is_synthetic"] and not adviser.is_synthetic:
        ads = []  # a real ad is not rated among made-up ones
    if own and own.page is None:
        own = replace(own, page=adviser.page, elements=getattr(adviser.page, "elements", None))
    return Headlines(adviser.model, adviser.wishes, ads, own, adviser.is_synthetic)
