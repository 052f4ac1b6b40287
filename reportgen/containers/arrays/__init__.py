"""Models that are spelled out in C or C++ source. No compiler is ever run."""
