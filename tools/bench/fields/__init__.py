"""Programs from other fields, as a new user spelt them."""
