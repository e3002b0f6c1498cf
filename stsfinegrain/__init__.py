"""Fine-grained semantic textual similarity for Serbian."""
