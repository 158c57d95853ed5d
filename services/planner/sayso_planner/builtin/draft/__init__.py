"""Makes steps of a reading, or the question that has to be answered first."""
