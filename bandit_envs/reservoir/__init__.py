"""Finding a good arm in an infinite Bernoulli reservoir (Zhang 2021, chapter 3)."""
