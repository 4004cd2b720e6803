"""Stock keeping, with a bug for tests to mend."""
