"""Regions for trained networks, sought in plain floats. The checker's rule for cells decides."""
