"""Findings: what the sanitizer has to say, where in the user's source, and how it is shown."""
