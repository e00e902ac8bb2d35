"""Each module's `FAULTS` maps a name to a function that injects it into a `Trial` and says what it saw."""
