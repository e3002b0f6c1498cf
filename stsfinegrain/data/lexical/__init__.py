"""What is known about words: vectors, frequencies and suffix tables."""
