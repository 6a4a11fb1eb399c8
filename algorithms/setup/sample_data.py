from ...core.within import Within
from ...framework.outputs import FolderOutput
from ...framework.parameters import Number, seed
from ...framework.tool import Tool


class SampleData(Tool):
    """Makes a synthetic city on which to try every tool.

    The city, its people and their travel are generated, and describe no real place. Its files
    carry the dirt of real data, such as gaps and noise. ABOUT.txt in the folder lists them.
    """

    title = "Make the sample city"
    keywords = "demo, example, test data, synthetic"

    SIZE = Number(
        "Size", "Area and population. At 1 the city is about 12 km across.", 1, Within(0.05, 100)
    )
    SEED = seed(1)
    OUTPUT = FolderOutput("Sample city", "A folder of GeoPackages, rasters and tables.")

    def execute(self) -> None:
        from ...framework.sample_files import write_city
        from ...sample.city import City

        if (destination := self.OUTPUT.destination) is not None:
            write_city(City(self.SIZE, self.SEED), destination, self.progress)
