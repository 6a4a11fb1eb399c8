"""From an OpenStreetMap extract to layers of POIs, streets, buildings and stops."""
