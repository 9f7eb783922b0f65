"""One package for each section of the app, with its sentences."""
