from ...core import transit
from ...framework.inputs import LINES, POINTS, POLYGONS, Field, Layer
from ...framework.networks import FareParameters
from ...framework.outputs import NumberOutput, ReportOutput, VectorOutput
from ...framework.parameters import Choice, Number, Switch, advanced, optional, seed
from ...framework.studies import JIMO
from ...framework.time_parameters import TimeParameters
from ...framework.tool import Tool
from .shared.periods import PeriodParameters
from .shared.streets import DrivingParameters, StreetInputs


class ChoiceSets(Tool):
    """Turns commuters' journeys into choices between transit and a car or taxi, for a logit model.

    A commuter's weekday runs from home to home. Where a journey starts far from the end of the
    last, the gap was a private trip, and so were the usual trips of a weekday without taps.

    Both modes are measured in the same way, whichever was chosen: transit by the other journeys
    between the same stops, and the car by its route at the speeds of the buses.

        comfort = 1 - riders on board / capacity; 1 by car
    """

    title = "Choice sets from card journeys"
    studies = (JIMO,)
    keywords = "smart card, mode choice, private trips, taxi, fare, logit, commuters"

    INPUT = Layer("Journeys", "From 'Trip chains from card taps', for a week or more.", LINES)
    COMMUTERS = optional(
        Layer(
            "Commuters",
            "From 'Find commuters in card taps'; without it, they are found in the journeys. A "
            "field 'has_car' says who owns a car.",
        )
    )
    SEGMENTS = optional(
        Layer(
            "Headways and speeds",
            "From 'Stop arrivals from vehicle GPS', for trips that no other journey matches.",
            LINES,
        )
    )
    ZONES = Layer("Zones", "Riders walk from the centres of those near their stop.", POLYGONS)
    ZONE_FIELD = optional(Field("Zone id field", "If empty, the feature's number.", "ZONES"))
    streets = StreetInputs()
    driving = DrivingParameters()
    periods = PeriodParameters()
    time_rules = TimeParameters()
    fares = FareParameters()
    CAR_OWNERSHIP = Number("Share who own a car", "The others take a taxi.")
    UNKNOWNS = advanced(
        Choice(
            "Who owns a car, and which zone they come from",
            "Random draws, as in the study, add noise that pulls coefficients towards zero.",
            {"mean": "Give everyone the mean cost and walk", "drawn": "Draw them at random"},
        )
    )
    TRANSIT_TIME = advanced(
        Choice(
            "Time by transit",
            "The study's includes the walk and wait at transfers, which then count twice.",
            {"ride_minutes": "In vehicles", "minutes": "First boarding to last alighting"},
        )
    )
    TRANSIT_WAIT = advanced(
        Choice(
            "Wait for transit",
            "The study's, as seen, holds the luck of a few transfers, which hides its effect. "
            "Choose it where buses are timed to meet.",
            {"usual_wait": "Half the headway of each ride", "wait": "As seen at transfers"},
        )
    )
    BREAK_DISTANCE = advanced(
        Number("Shortest trip (m)", "A smaller gap was walked. Shorter journeys are left out.")
    )
    BLANK_DAYS = advanced(
        Switch("Weekdays without taps were private", "Turn it off where many work from home.")
    )
    BUFFER = advanced(Number("Reach of a stop (m)", "Zones share its riders by area within."))
    CAPACITY = advanced(Number("Riders in a full bus", "For comfort."))
    SEED = seed()

    OUTPUT = VectorOutput(
        "Choice sets",
        "Two rows for each trip, at its first stop.",
        POINTS,
        {
            "observation": "Trip",
            "person": "Card",
            "alternative": "Mode",
            "chosen": "Chosen (1 or 0)",
            "time": "Time (minutes)",
            "distance": "Distance (m)",
            "cost": "Cost",
            "comfort": "Comfort (0 to 1)",
            "walk": "Walk (m)",
            "wait": "Wait (minutes)",
            "departure": "Departure",
            "period": "Period of the day",
            "origin": "A stop at the origin",
            "destination": "A stop at the destination",
            "zone": "Zone of origin, drawn by overlap",
            "evidence": "How the trip is known",
            "source": "What measures transit",
        },
    )
    OUTPUT_ZONES = VectorOutput(
        "Transit share by zone",
        "The zones, with the trips that start in each.",
        POLYGONS,
        {"trips": "Commuters' trips", "transit_share": "Share by transit"},
        "unless skipped",
    )
    REPORT = ReportOutput("The trips by kind, and both modes' attributes by the mode taken.")
    TRANSIT_SHARE = NumberOutput("Share by transit", "Of the commuters' trips.")

    def execute(self) -> None:
        from ...core.transit.mode_choice import inputs
        from ...layers.styles import Graduated, Plain
        from ...reports.transit.choice_sets import choice_sets_report

        wait = self.INPUT.find(self.TRANSIT_WAIT) or "wait"
        journeys = self.INPUT.read(*inputs.JOURNEY_FIELDS, self.TRANSIT_TIME, wait)
        segments = self.SEGMENTS.read(*inputs.SEGMENT_FIELDS) if self.SEGMENTS else None
        commuters = None
        if self.COMMUTERS is not None:
            marks = map(self.COMMUTERS.find, ("commuter", "has_car"))
            commuters = self.COMMUTERS.read("card", *marks, geometry=False)
        zones = self.ZONES.read(zone=self.ZONE_FIELD, whole=True)
        streets, pings = self.streets.read_streets(), self.streets.read_pings()
        self.project(streets, journeys, zones, pings, segments)
        result = transit.choice_sets(
            journeys,
            zones,
            streets,
            commuters=commuters,
            segments=segments,
            bus_pings=pings,
            progress=self.progress,
            **self.settings,
        )

        self.OUTPUT.write(result.choices, Plain(), crs=journeys.crs)
        self.OUTPUT_ZONES.extend(zones, result.zones, Graduated("transit_share"))
        self.TRANSIT_SHARE.set(result.transit_share)
        self.REPORT.write(choice_sets_report, result)
