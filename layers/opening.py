"""Tools open their layers one at a time.

QGIS deadlocks if two threads open one GeoPackage at once: its provider takes the file's lock and a
global one in either order.
"""

import threading

OPENING_LAYERS = threading.RLock()
