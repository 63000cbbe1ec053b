"""The page that `foothill run --html` writes. Python lays it out through `templates/`; `scripts/` draws timelines."""
