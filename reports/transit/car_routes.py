"""The report of the car routes."""

import numpy as np
import pandas as pd

from ...core.arrays import Integers
from ...core.transit.car_routes import Drives
from ...core.transit.periods import PERIODS
from ...core.transit.road_speeds import Speeds
from ..page import Report
from ..plots import histogram


def routes_report(report: Report, routes: Drives, period: Integers, speeds: Speeds) -> None:
    trips = pd.DataFrame({"minutes": routes.minutes, "km": routes.metres / 1000})
    trips["timed"] = trips.km * routes.measured_share
    report.headline(
        {
            f"Trips routed, of {len(trips):,}": int(trips.km.count()),
            "Median minutes": trips.minutes.median(),
            "Median km": trips.km.median(),
            "Distance timed by buses": f"{trips.timed.sum() / max(trips.km.sum(), 1e-9):.0%}",
        }
    )
    report.text(
        "Buses slow down for their stops, so where traffic flows freely a car is faster than this. "
        "Parking, and the walk to the street, are not included."
        if speeds.measured.any()
        else "No bus positions were given, so the times rest on stated speeds alone."
    )
    histogram(report, routes.minutes, "Trips by driving time", "Minutes", "Trips")
    groups = trips.dropna(subset="km").groupby(period[trips.km.notna()])
    sums = groups.sum()
    table = {
        "Period": np.array([*PERIODS.values(), "whole day"])[sums.index],
        "Trips": groups.size(),
        "Median minutes": groups.minutes.median(),
        "Median km": groups.km.median(),
        "Mean km/h": 60 * sums.km / sums.minutes,
        "Km/h where no bus runs": 3.6 * speeds.elsewhere[sums.index],
    }
    report.table(pd.DataFrame(table), "By period of departure")
