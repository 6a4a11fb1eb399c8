"""The report of the car routes."""

import numpy as np
import pandas as pd

from ...core.transit.driving import CarRoutes
from ...core.transit.periods import PERIODS
from ..page import Report
from ..plots import histogram


def routes_report(report: Report, result: CarRoutes) -> None:
    routes, period, speeds = result.trips, result.period, result.router.speeds
    trips = pd.DataFrame({"minutes": routes.car_minutes, "km": routes.car_distance / 1000})
    trips["timed"] = trips.km * routes.bus_timed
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
    histogram(report, trips.minutes.to_numpy(), "Trips by driving time", "Minutes", "Trips")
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
