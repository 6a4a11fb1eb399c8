from ..outputs import FolderOutput
from ..parameters import Number, seed
from ..tool import Tool


class SampleData(Tool):
    """Makes a synthetic city on which to try every tool.

    The city, its people and their travel are generated, and describe no real place. Its files
    carry the dirt of real data, such as gaps and noise. ABOUT.txt in the folder lists them.
    """

    title = "Make the sample city"
    keywords = "demo, example, test data, synthetic"

    SIZE = Number(
        "Size", "Area and population. At 1 the city is about 12 km across.", 1, least=0.05, most=100
    )
    SEED = seed()
    OUTPUT = FolderOutput("Sample city", "A folder of GeoPackages, rasters and tables.")

    def execute(self) -> None:
        from ...sample.city import City
        from ._sample_files import write_city

        if (place := self.OUTPUT.destination) is not None:
            write_city(City(self.SIZE, self.SEED), place, self.progress)
