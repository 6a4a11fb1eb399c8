"""A GTFS feed with new lines drawn in, and others closed or thinned out."""
