"""Installs the libraries that a QGIS lacks into a private folder of the profile."""
