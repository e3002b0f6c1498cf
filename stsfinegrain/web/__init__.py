"""What the annotation page and the crowd page share: a guarded server, styles and scripts."""
