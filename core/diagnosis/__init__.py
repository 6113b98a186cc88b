"""Names the cause of a failure, from its output and what is known of the machine."""
