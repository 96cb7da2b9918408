"""From a model's results to JSON, files and text on a terminal."""
