"""Support for editors."""
