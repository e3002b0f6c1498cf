"""Files in and out: corpora, vectors, frequencies, downloads and the bundled resources."""
