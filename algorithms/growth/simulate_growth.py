from ...core.errors import InputError
from ...framework.outputs import RasterOutput, ReportOutput
from ...framework.parameters import seed
from ...framework.studies import BEIJING
from ...framework.tool import Tool
from .simulation_settings import SimulationSettings


class SimulateGrowth(SimulationSettings, Tool):
    """Turns the likeliest cells urban, or changes every class, until demand is met exactly.

    The ranked rule takes the cells of highest potential, in steps between which the model looks
    at the changed neighbourhoods again. The study's threshold rule takes, round by round, the
    cells where

        P × Ω × (1 + (-ln γ)^α) > threshold

    Here P is the potential, Ω the urban share of the 24 cells around, and γ random. A round in
    which less than a twentieth of the demand passes is filled with the next best cells. A cell
    changes at most once, and restricted and nodata cells never do.
    """

    title = "Simulate growth"
    studies = (BEIJING,)
    keywords = "cellular automata, land cover change, markov, scenario, molusce, flus, plus"

    SEED = seed()
    OUTPUT = RasterOutput("Simulated land cover", "The start map with the simulated changes.")
    OUTPUT_PROBABILITY = RasterOutput(
        "Probability of change", "The share of the runs in which each cell changed.", "on request"
    )
    OUTPUT_YEAR = RasterOutput(
        "Year of conversion", "When each cell changes if the pace is even.", "on request"
    )
    REPORT = ReportOutput("The demand, the area changes and a map of the change.")

    def execute(self) -> None:
        from ...layers.styles import Surface
        from ...reports.growth.simulation import simulation_report
        from ._simulation import read_simulation
        from ._styles import cover_style, year_style

        if self.OUTPUT_YEAR.wanted and self.END_YEAR is None:
            raise InputError("The year of conversion (OUTPUT_YEAR) needs START_YEAR and END_YEAR.")
        simulation = read_simulation(self, self.progress)
        automaton, scheme, area = simulation.automaton, simulation.scheme, simulation.area
        runs = self.RUNS if self.OUTPUT_PROBABILITY.wanted else 1
        if runs < self.RUNS:
            self.progress.warn("Only OUTPUT_PROBABILITY shows further runs, so one run is made.")
        run, changes = automaton.simulate(runs, self.SEED, self.progress.part(0.1, 0.95))

        self.OUTPUT.write(run.land_cover(simulation.cover, scheme), area.grid, cover_style(scheme))
        if self.OUTPUT_PROBABILITY.wanted:
            shares = run.shares(changes, runs)
            self.OUTPUT_PROBABILITY.write(shares, area.grid, Surface("red", (0, 1)))
        if self.OUTPUT_YEAR.wanted:
            period = (self.START_YEAR or 0, self.END_YEAR or 0)
            self.OUTPUT_YEAR.write(run.years(*period), area.grid, year_style(*period))
        self.REPORT.write(simulation_report, scheme, automaton, run, area.sizes)
