"""Models on a pretrained transformer. They load torch only when they run."""
