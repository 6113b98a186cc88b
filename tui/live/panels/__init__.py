"""The parts of the main screen, each of which draws its share of a snapshot."""
