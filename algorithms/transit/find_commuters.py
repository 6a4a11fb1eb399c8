from ..inputs import TABLE, Layer
from ..outputs import NumberOutput, ReportOutput, VectorOutput
from ..parameters import Number
from ..studies import JIMO
from ..tool import Tool
from .period_settings import PeriodSettings
from .tap_settings import RailSettings, TapSettings


class _Cards:
    INPUT = Layer("Taps", "A row for each tap of a card, over a week or more.")


class FindCommuters(Tool, _Cards, TapSettings, RailSettings, PeriodSettings):
    """Finds the smart cards that travel on most weekdays, and mostly in the peaks.

    The weekdays are those that the taps cover, without any on which hardly anyone travelled. A
    departure is a tap an hour or more after the card's one before, so transfers do not count.
    """

    title = "Find commuters in card taps"
    studies = (JIMO,)
    keywords = "smart card, afc, regular riders, peak"

    DAY_SHARE = Number("Least share of weekdays", "On which a commuter travels.", 0.6, most=1)
    PEAK_SHARE = Number(
        "Share of departures in the peaks", "A commuter has more than this.", 0.5, most=1
    )
    OUTPUT = VectorOutput(
        "Cards",
        "A row for each card.",
        TABLE,
        {
            "card": "Card",
            "taps": "Taps",
            "days": "Weekdays travelled",
            "day_share": "Share of weekdays travelled",
            "peak_share": "Share of weekday departures in the peaks",
            "commuter": "Is a commuter",
        },
    )
    REPORT = ReportOutput("Taps by hour, and the cards by how often and when they travel.")
    COMMUTERS = NumberOutput("Commuters", "How many cards commute.")

    def execute(self) -> None:
        from ...core.transit.commuters import find_commuters
        from ...core.transit.tap_types import TapType
        from ...reports.transit.commuters import commuters_report
        from ._taps import TapTables

        periods, shares = self.periods, (self.DAY_SHARE, self.PEAK_SHARE)
        fields = self.CARD_FIELD, self.TIME_FIELD, self.DATE_FIELD, self.TYPE_FIELD
        rail_fields = self.RAIL_CARD_FIELD, self.RAIL_ENTRY_TIME_FIELD
        rail = self.RAIL_TAPS.read(*rail_fields, geometry=False) if self.RAIL_TAPS else None
        taps = TapTables.read(self, self.INPUT.read(*fields, whole=True), rail)
        if taps.is_undated:
            raise taps.table.error("it holds no dates. Give them as DATE_FIELD.", self.TIME_FIELD)
        boarding = taps.types == TapType.BOARDING
        local = taps.times.local_seconds()[boarding] + taps.resolution / 2
        ids, cards = taps.cards.categories, taps.cards.codes[boarding]
        result = find_commuters(cards, local, len(ids), periods, shares, self.progress)

        self.OUTPUT.write({"card": ids, **result.cards})
        self.COMMUTERS.set(int(result.cards.commuter.sum()))
        self.REPORT.write(commuters_report, result, periods, shares, taps.resolution)
