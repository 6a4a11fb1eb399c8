from ...framework.outputs import NumberOutput
from ...framework.parameters import Switch
from ...framework.tool import Tool


class InstallLibraries(Tool):
    """Installs the Python libraries that the tools need and this QGIS lacks.

    They are downloaded by pip, through the proxy set in QGIS's network options, into a private
    folder of your QGIS profile. Versions are chosen to fit the NumPy, SciPy and pandas that QGIS
    already has, and those are never replaced or hidden. No administrator rights are needed.

    Every library is then tried. Those that load are kept, and the log says what each of the others
    needs. To remove them, close QGIS and delete the folder urbimetry-libraries from the profile.
    """

    title = "Install libraries"
    keywords = "pip, dependencies, requirements, scikit-learn, lightgbm, numba, dask"

    DASK = Switch("Also Dask", "Only for sending Stay points from large files to a cluster.")
    INSTALLED = NumberOutput("Packages installed", "0 if nothing was missing.")

    def execute(self) -> None:
        from ...installer.installation import install_missing

        self.INSTALLED.set(install_missing(self.DASK, self.progress))
