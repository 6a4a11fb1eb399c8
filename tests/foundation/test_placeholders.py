"""Ids that stand for nobody."""

import numpy as np
import pandas as pd
import pytest

from cases.mobility import phone_records
from support import Log, frame, run
from support.sample import all_cases
from urbimetry.core.tables.placeholders import placeholders


@pytest.mark.parametrize("card", ["0", "CASH", "8812"])
def test_the_card_of_all_cash_fares_is_no_rider(card, city, tmp_path):
    taps = pd.read_csv(city / "bus_taps.csv", dtype=str)
    cash = np.arange(len(taps)) % 10 < 3
    taps.assign(card=taps.card.mask(cash, card)).to_csv(tmp_path / "taps.csv", index=False)
    given = all_cases()["tripchains"].inputs(city) | {"INPUT": tmp_path / "taps.csv"}
    stages = frame(run("tripchains", log := Log(), **given)["OUTPUT"])
    assert set(stages.status[cash]) == {"no card"}
    assert f"their {cash.sum():,} rows count as having none" in log.text


def test_a_busy_person_and_an_ordinary_one_numbered_zero_stay():
    counts = np.array([6, 30, *[4] * 98])
    ids = pd.Categorical(np.repeat(np.arange(100), counts).astype(str))
    assert not len(placeholders(ids, most_records=40))


@pytest.mark.parametrize("tool", ["staypoints", "staypointsfiles"])
def test_an_id_that_many_phones_share_makes_no_stay(tool, city, tmp_path):
    records = pd.read_csv(city / "phone_records.csv", dtype={"user": str})
    records.loc[records.user.isin(records.user.unique()[::3]), "user"] = "unregistered"
    records.to_csv(tmp_path / "records.csv", index=False)
    given = phone_records(city) | {"INPUT": tmp_path / "records.csv"}
    stays = frame(run(tool, log := Log(), **given)["OUTPUT"])
    assert "unregistered" not in set(stays.user)
    assert (
        f"{np.sum(records.user == 'unregistered'):,} fixes of ids that are at several" in log.text
    )
