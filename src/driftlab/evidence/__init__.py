"""From evidence to verdict: estimates, comparisons, the judge, and the catalogue of statements."""
