"""`general`: a small Serbian encoder, a network that compares its words, and a small head."""
