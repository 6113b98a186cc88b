"""What this machine has and what this build uses, found by asking each tool itself."""
