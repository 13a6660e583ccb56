"""A recipe's work folder: what each output was made from, and the one run that may change it."""
