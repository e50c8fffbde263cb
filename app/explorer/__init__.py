"""The local page that shows models and traces."""
