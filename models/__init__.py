"""What is checked: explicit models, programs, traces and specs, with their readers."""
