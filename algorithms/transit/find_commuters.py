from ...core import transit
from ...framework.inputs import TABLE, Layer
from ...framework.outputs import NumberOutput, ReportOutput, VectorOutput
from ...framework.parameters import Number
from ...framework.studies import JIMO
from ...framework.time_parameters import TimeParameters
from ...framework.tool import Tool
from .shared.periods import PeriodParameters
from .shared.taps import RailTaps, TapFields


class FindCommuters(Tool):
    """Finds the smart cards that travel on most weekdays, and mostly in the peaks.

    The weekdays are those that the taps cover, without any on which hardly anyone travelled. A
    departure is a tap an hour or more after the card's one before, so transfers do not count.
    """

    title = "Find commuters in card taps"
    studies = (JIMO,)
    keywords = "smart card, afc, regular riders, peak"

    INPUT = Layer("Taps", "A row for each tap of a card, over a week or more.")
    tap_fields = TapFields()
    rail = RailTaps()
    periods = PeriodParameters()
    time_rules = TimeParameters()
    DAY_SHARE = Number("Least share of weekdays", "On which a commuter travels.")
    PEAK_SHARE = Number("Share of departures in the peaks", "A commuter has more than this.")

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
        from ...reports.transit.commuters import commuters_report

        taps, rail = self.INPUT.read(whole=True, **self.tap_fields.roles), self.rail.RAIL_TAPS
        rail_taps = rail.read(geometry=False, **self.rail.roles) if rail else None
        result = transit.find_commuters(taps, rail_taps, progress=self.progress, **self.settings)

        self.OUTPUT.write(result.cards)
        self.COMMUTERS.set(int(result.cards.commuter.sum()))
        self.REPORT.write(commuters_report, result, self.periods, self.DAY_SHARE, self.PEAK_SHARE)
