"""What all the networks share: one vocabulary, one way to store weights, one trainer and one calibrator."""
