"""Side-by-side benchmarks. docs/performance.md has the method and the figures."""
