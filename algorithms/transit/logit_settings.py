"""The parameters that say what a logit model is, and how it is fitted."""

from ..inputs import Field, Fields, Layer
from ..parameters import Choice, Integer, Rows, Switch, Text, advanced, optional, seed


class LogitSettings:
    INPUT = Layer("Long choices", "A row per observation and alternative.")
    OBSERVATION_FIELD = Field(
        "Observation field", "The same on the rows of one choice.", default="observation"
    )
    ALTERNATIVE_FIELD = Field(
        "Alternative field", "The mode or other option of the row.", default="alternative"
    )
    CHOICE_FIELD = Field(
        "Choice field",
        "1, yes or true on the chosen row; or the chosen alternative's name.",
        default="chosen",
    )
    PERSON_FIELD = optional(
        Field(
            "Person field",
            "For people who chose several times. Robust errors then allow for that, and a person "
            "keeps the same random coefficients (a panel). If empty, one that is found from the "
            "values serves for the errors alone.",
        )
    )
    VARIABLES = Fields(
        "Variables with one coefficient",
        "Attributes such as time and cost. A field of words gets a term per class but the first.",
        required=False,
    )
    SPECIFIC_VARIABLES = Fields(
        "Variables with a coefficient per alternative",
        "An alternative for which the field is always 0 or empty gets none.",
        required=False,
    )
    PERSON_VARIABLES = Fields(
        "Variables of the person or trip",
        "Such as income or purpose: a coefficient for each alternative but the base.",
        required=False,
    )
    TERMS = Rows(
        "Further terms",
        "A coefficient per row, shared by the alternatives listed (none: all). 'income' and 'air' "
        "put income in the utility of air only. A formula has + - * / ^, ln, sqrt, exp and "
        """conditions, as in cost / "household income" or time * (purpose = 'work').""",
        ("Field or formula", "Alternatives"),
    )
    CONSTANTS = Switch("Constants", "One for each alternative but the base.", True)
    BASE = Text("Base alternative", "If empty, the first in alphabetical order.")
    NESTS = Text("Nests", "For a nested logit, as in 'rail: train, metro; road: bus, car'.")
    RANDOM = Fields(
        "Normal random coefficients",
        "The variables whose coefficients vary between people.",
        required=False,
    )
    LOGNORMAL = Fields(
        "Lognormal random coefficients",
        "These keep, for everybody, the sign that the multinomial model gives them.",
        required=False,
    )
    AVAILABLE_FIELD = advanced(
        optional(
            Field(
                "Availability field",
                "0 where the alternative could not be chosen. If empty, a field named 'available'.",
            )
        )
    )
    WEIGHT_FIELD = advanced(optional(Field("Weight field", "A survey weight per observation.")))
    SEARCH_RANDOM = Switch(
        "Search for random coefficients",
        "Tries every set of those marked random (or of all variables with one coefficient), and "
        "keeps the lowest BIC among the sets whose spreads are all significant.",
    )
    COST_FIELD = advanced(
        optional(Field("Cost field", "If empty, the variable named cost, fare or price."))
    )
    UNITS = advanced(
        Choice(
            "Coefficients are given per",
            "The study scales each variable from its least to its greatest value.",
            {"own": "Unit of the data", "min-max": "Range of the variable (min-max)"},
        )
    )
    DRAWS = advanced(Integer("Halton draws", "For each person.", 1000, least=10, most=20_000))
    MAX_ITERATIONS = advanced(Integer("Most iterations", "Twenty usually do.", 200, least=1))
    SEED = seed()

    @property
    def roles(self) -> dict[str, str | None]:
        """The fields that give the table its structure."""
        return {
            "observation": self.OBSERVATION_FIELD,
            "alternative": self.ALTERNATIVE_FIELD,
            "choice": self.CHOICE_FIELD,
            "person": self.PERSON_FIELD,
            "available": self.AVAILABLE_FIELD,
            "weight": self.WEIGHT_FIELD,
        }
