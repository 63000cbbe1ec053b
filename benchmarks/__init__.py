"""Measures Foothill beside its peers. `scripts/benchmark` runs this package, and docs/performance.md has its table."""
