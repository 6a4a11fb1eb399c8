# The libraries that QGIS 3.40 ships on Windows: NumPy 1, and no learners, numba or Dask.
name: urbimetry-bare
channels:
  - conda-forge
dependencies:
  - python>=3.11
  - qgis=3.40
  - numpy=1.26
  - pandas<3
  - scipy
  - shapely
  - pyarrow
  - matplotlib-base
  - networkx
  - pip
  - pip:
      - pytest
