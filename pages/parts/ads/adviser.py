"""Which model advises the visitor: their team's if their report improved on the shipped one."""

from dataclasses import dataclass

from cfx_core.ads.wording import Wishes, WordingModel, shipped_model
from cfx_core.ads.wording.model import Page
from pages.parts.ads.wishes import visitors_wishes
from pages.parts.ads.worklist import team_ads, team_model, team_wishes


@dataclass(frozen=True)
class Adviser:
    """A model, the wishes that its plans follow, and the report's page for the ad at hand."""

    model: WordingModel
    wishes: Wishes
    page: Page | None = None
    is_synthetic: bool = False


def adviser_for(title: str = "") -> Adviser:
    """The adviser for an ad's `title`. What a synthetic report taught applies only to its ads."""
    wishes = visitors_wishes()
    if (ads := team_ads(wishes)) is None:
        return Adviser(shipped_model(), wishes)
    pages, is_synthetic = ads.loc[ads["title"] == title, "page"], ads.attrs["is_synthetic"]
    if is_synthetic and pages.empty:
        return Adviser(shipped_model(), wishes)
    model = team_model() or shipped_model()
    return Adviser(model, team_wishes(wishes), next(iter(pages), None), is_synthetic)
