"""N-gram and class language models."""
