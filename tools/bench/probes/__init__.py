"""Programs that each try one feature."""
