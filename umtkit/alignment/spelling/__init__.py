"""What spelling says about two words being translations."""
