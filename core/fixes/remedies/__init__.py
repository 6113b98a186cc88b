"""The fix builders: each turns a case into plans, and changes nothing."""
