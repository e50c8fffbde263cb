"""An agent file's runs, brought to the checker: one, many, or all."""
