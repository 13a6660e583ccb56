"""Running the custom recipe for someone who has no checkout, and need not know Make."""
