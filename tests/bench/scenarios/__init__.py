"""One scenario a module, found by its name. Each has `run(settings) -> Iterator[Table]`, and a
pair of markers with its name in doc/performance.md."""
