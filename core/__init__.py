"""The methods, with no QGIS. Each group's package exports one function for each of its tools."""
