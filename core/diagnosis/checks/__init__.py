"""The logic that rules name: conditions and evidence that no pattern can express."""
